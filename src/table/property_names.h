#pragma once

namespace parka {

// Keys and values of hoodie.properties that more than one file needs.

inline constexpr const char* kNameProperty = "hoodie.table.name";
inline constexpr const char* kDatabaseProperty = "hoodie.database.name";
inline constexpr const char* kTypeProperty = "hoodie.table.type";
inline constexpr const char* kVersionProperty = "hoodie.table.version";
inline constexpr const char* kKeyFieldsProperty = "hoodie.table.recordkey.fields";
inline constexpr const char* kPartitionFieldsProperty = "hoodie.table.partition.fields";
inline constexpr const char* kOrderingFieldsProperty = "hoodie.table.ordering.fields";
inline constexpr const char* kMergeModeProperty = "hoodie.record.merge.mode";
inline constexpr const char* kHiveStyleProperty = "hoodie.datasource.write.hive_style_partitioning";
inline constexpr const char* kUrlEncodeProperty = "hoodie.datasource.write.partitionpath.urlencode";
inline constexpr const char* kDropPartitionColumnsProperty =
    "hoodie.datasource.write.drop.partition.columns";
inline constexpr const char* kCreateSchemaProperty = "hoodie.table.create.schema";

inline constexpr const char* kCopyOnWriteType = "COPY_ON_WRITE";
inline constexpr const char* kMergeOnReadType = "MERGE_ON_READ";
inline constexpr const char* kCommitTimeMode = "COMMIT_TIME_ORDERING";
inline constexpr const char* kEventTimeMode = "EVENT_TIME_ORDERING";

}  // namespace parka

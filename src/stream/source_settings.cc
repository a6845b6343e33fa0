#include "stream/source_settings.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include <arrow/buffer.h>

#include "api/option_table.h"
#include "base/fail.h"
#include "base/text.h"
#include "input/settings_file.h"
#include "kafka/settings.h"
#include "storage/files.h"

namespace parka {
namespace {

struct SourceClass {
  SourceKind kind;
  std::optional<MessageFormat> messages;
  std::optional<InputFormat> files;
};

std::optional<SourceClass> ClassOf(StreamerProperties& properties) {
  using enum SourceKind;
  const std::map<std::string, SourceClass> classes = {
      {"JsonKafkaSource", {kKafka, MessageFormat::kJson}},
      {"AvroKafkaSource", {kKafka, MessageFormat::kAvro}},
      {"PostgresDebeziumSource", {kKafka, MessageFormat::kDebezium}},
      {"MysqlDebeziumSource", {kKafka, MessageFormat::kDebezium}},
      {"JsonDFSSource", {kFolder, {}, InputFormat::kJson}},
      {"CsvDFSSource", {kFolder, {}, InputFormat::kCsv}},
      {"AvroDFSSource", {kFolder, {}, InputFormat::kAvro}},
      {"ParquetDFSSource", {kFolder, {}, InputFormat::kParquet}},
      {"ORCDFSSource", {kFolder, {}, InputFormat::kOrc}},
      {"JdbcSource", {kPostgres}},
      {"HoodieIncrSource", {kTable}}};
  const auto named = properties.Classes("source.class",
                                        std::views::keys(classes) | std::ranges::to<std::vector>());
  return named.empty() || !classes.contains(named[0]) ? std::nullopt
                                                      : std::optional(classes.at(named[0]));
}

std::string Either(const std::string& first, const std::string& second) {
  return first.empty() ? second : first;
}

std::regex ParsePattern(const char* flag, const std::string& text) {
  return Decoding(flag, ErrorKind::kBadInput, [&] { return std::regex(text); });
}

// It removes the registry's properties from the client's.
void ResolveRegistry(StreamerProperties& properties, StreamSettings& settings) {
  Properties& client = settings.kafka.properties;
  const std::string credentials = Either(TakeValue(client, "basic.auth.user.info"),
                                         TakeValue(client, "schema.registry.basic.auth.user.info"));
  const std::string trusted = Either(TakeValue(client, "schema.registry.ssl.ca.location"),
                                     TakeValue(client, "schema.registry.ssl.truststore.location"));
  const std::string url =
      Either(settings.options.schema_registry, TakeValue(client, "schema.registry.url"));
  if (client.contains("schema.registry.ssl.keystore.location") ||
      (!trusted.empty() && Lower(trusted).ends_with(".jks")))
    Fail(
        ErrorKind::kBadInput,
        "for the schema registry, Parka takes no client certificate, and a truststore only as PEM");
  std::erase_if(client, [](const auto& entry) {
    return entry.first.starts_with("schema.registry.") || entry.first.starts_with("basic.auth.") ||
           entry.first == "specific.avro.reader";
  });
  const auto registry_at = [&](const std::string& at) {
    return at.empty() ? nullptr : std::make_shared<SchemaRegistry>(at, credentials, trusted);
  };

  const auto provider = properties.Classes(
      "schemaprovider.class", {"FilebasedSchemaProvider", "SchemaRegistryProvider",
                               "NullTargetSchemaRegistryProvider", "RowBasedSchemaProvider"});
  const bool takes_files = provider.empty() || provider[0] == "FilebasedSchemaProvider";
  const std::string subject = properties.Text("schemaprovider.registry.url");
  const std::string target = properties.Text("schemaprovider.registry.targetUrl");
  settings.source_schema.file = properties.Text("schemaprovider.source.schema.file");
  settings.target_schema.file = properties.Text("schemaprovider.target.schema.file");
  if (!takes_files || (provider.empty() && !subject.empty())) {
    settings.source_schema = {.registry = registry_at(subject)};
    settings.target_schema = {.registry = registry_at(target)};
  }
  settings.decoding.registry = registry_at(Either(url, subject));
}

void ResolveDecoding(StreamerProperties& properties, const std::optional<SourceClass>& source,
                     StreamSettings& settings) {
  DecodeSettings& decoding = settings.decoding;
  const StreamOptions& options = settings.options;
  const bool is_maxwell =
      !properties
           .Classes("source.json.kafka.processor.class", {"MaxwellJsonKafkaSourcePostProcessor"})
           .empty();
  const MessageFormat unnamed =
      options.schema_registry.empty() ? MessageFormat::kJson : MessageFormat::kAvro;
  decoding.format = options.format.value_or(is_maxwell ? MessageFormat::kMaxwell
                                            : source   ? source->messages.value_or(unnamed)
                                                       : unnamed);
  decoding.has_plain_decimals = options.has_plain_decimals;

  const std::string databases =
      properties.Text("source.json.kafka.post.processor.maxwell.database.regex");
  const std::string tables =
      properties.Text("source.json.kafka.post.processor.maxwell.table.regex");
  if (decoding.format == MessageFormat::kMaxwell) {
    decoding.table_pattern =
        Either(options.source_table,
               tables.empty() ? "" : std::format("({})\\.({})", Either(databases, ".*"), tables));
    ParsePattern("--source-table", decoding.table_pattern);
  }
  if (settings.source == SourceKind::kKafka && decoding.format == MessageFormat::kAvro &&
      !decoding.registry && !options.write.avro_schema && settings.source_schema.empty())
    Fail(ErrorKind::kBadInput, "Avro messages need --schema or --schema-registry");
}

void ResolveKafka(StreamerProperties& properties, StreamSettings& settings) {
  using Origin = TopicBuffer::Origin;
  using Type = KafkaSettings::CheckpointType;
  KafkaSettings& kafka = settings.kafka;
  properties.Classes(
      "source.kafka.value.deserializer.class",
      {"KafkaAvroDeserializer", "KafkaAvroSchemaDeserializer", "StringDeserializer"});
  settings.decoding.appends_offsets =
      properties.Flag("source.kafka.append.offsets").value_or(false);
  const StreamOptions& options = settings.options;
  const KafkaAddress address = KafkaAddress::Parse(options.from).value_or(KafkaAddress());
  kafka.topic = Either(address.topic, properties.Text("source.kafka.topic"));
  kafka.accepts_data_loss =
      properties.Flag("source.kafka.enable.failOnDataLoss") == false || options.accepts_data_loss;
  kafka.commits_to_group = properties.Flag("source.kafka.enable.commit.offset").value_or(false);
  kafka.patience = options.patience;
  const std::string type = OneOf(Either(properties.Text("source.kafka.checkpoint.type"), "string"),
                                 {"string", "timestamp", "single_offset"});
  kafka.given_checkpoint = type == "string"      ? Type::kOffsets
                           : type == "timestamp" ? Type::kTime
                                                 : Type::kSingleOffset;
  kafka.properties.merge(properties.TakeAll("source.kafka."));
  if (!address.brokers.empty()) kafka.properties["bootstrap.servers"] = address.brokers;
  if (const std::string reset = TakeValue(kafka.properties, "auto.offset.reset"); !reset.empty()) {
    const std::string origin = Decoding("auto.offset.reset", ErrorKind::kBadInput, [&] {
      return OneOf(reset, {"earliest", "latest", "group"});
    });
    kafka.origin = origin == "earliest" ? Origin::kEarliest
                   : origin == "latest" ? Origin::kLatest
                                        : Origin::kGroup;
  }
  if (settings.source != SourceKind::kKafka || options.replays) return;

  if (!options.topic_pattern.empty())
    kafka.pattern = ParsePattern("--topic-pattern", options.topic_pattern);
  if (kafka.topic.empty() != kafka.pattern.has_value())
    Fail(ErrorKind::kBadInput,
         "give either a topic, as in --from kafka://HOST:PORT/TOPIC, or --topic-pattern");
  if (ValueOr(kafka.properties, "bootstrap.servers").empty())
    Fail(ErrorKind::kBadInput,
         "name the brokers, as in --from kafka://HOST:PORT/TOPIC, or in bootstrap.servers");
  if ((kafka.commits_to_group || kafka.origin == Origin::kGroup) &&
      !kafka.properties.contains("group.id"))
    Fail(ErrorKind::kBadInput, "a consumer group's offsets need group.id");
  if (kafka.pattern && options.checkpoint && kafka.given_checkpoint != Type::kTime)
    Fail(ErrorKind::kBadInput, "with --topic-pattern, --checkpoint can only be a time");
}

std::string ResolvePostgres(StreamerProperties& properties, const Runtime& runtime,
                            StreamSettings& settings) {
  PostgresSettings& postgres = settings.postgres;
  const std::string password_file = properties.Text("jdbc.password.file");
  postgres.parameters = {{"user", properties.Text("jdbc.user")},
                         {"password", properties.Text("jdbc.password")}};
  if (!password_file.empty())
    postgres.parameters["password"] = Trim(ReadSettingsFile(*runtime.store, password_file));
  std::erase_if(postgres.parameters, [](const auto& entry) { return entry.second.empty(); });
  postgres.table = Either(settings.options.source_table, properties.Text("jdbc.table.name"));
  const std::string column = properties.Text("jdbc.table.incr.column.name");
  postgres.growing_column = Either(settings.options.growing_column,
                                   properties.Flag("jdbc.incr.pull") == false ? "" : column);
  const std::string url = properties.Text("jdbc.url");
  if (!url.empty() && !url.starts_with("jdbc:postgresql://"))
    Fail(ErrorKind::kBadInput, "of the JDBC sources, Parka has only jdbc:postgresql://");
  return url;
}

std::string ResolveSourceTable(StreamerProperties& properties, StreamSettings& settings) {
  SourceTableSettings& table = settings.source_table;
  table.consumer = settings.options.consumer;
  table.most_commits =
      properties.Number("source.hoodieincr.num_instants", 1).value_or(table.most_commits);
  const bool reads_latest =
      properties.Flag("source.hoodieincr.read_latest_on_missing_ckpt").value_or(false);
  table.starts_at_latest =
      OneOf(Either(properties.Text("source.hoodieincr.missing.checkpoint.strategy"),
                   reads_latest ? "READ_LATEST" : "READ_UPTO_LATEST_COMMIT"),
            {"READ_LATEST", "READ_UPTO_LATEST_COMMIT"}) == "READ_LATEST";
  table.is_transformed = !settings.transforms.empty();
  return properties.Text("source.hoodieincr.path");
}

std::string ResolveFolder(StreamerProperties& properties, const std::optional<SourceClass>& source,
                          InputOptions& input) {
  if (!input.format && source) input.format = source->files;
  const std::string separator =
      Either(properties.Text("csv.sep"), properties.Text("csv.delimiter"));
  if (separator.size() > 1)
    Fail(ErrorKind::kBadInput, "the separator of CSV must be one character");
  if (!input.delimiter && !separator.empty()) input.delimiter = separator[0];
  input.encoding = Either(input.encoding, properties.Text("csv.encoding"));
  if (const std::string null = properties.Text("csv.nullValue"); !null.empty())
    input.nulls.push_back(null);
  // Spark's default is no header, and its first row would be lost here.
  if (!properties.Flag("csv.header").value_or(!source || source->files != InputFormat::kCsv))
    Fail(ErrorKind::kBadInput,
         "Parka reads only CSV that has a header; if yours does, set "
         "hoodie.streamer.csv.header=true");
  return properties.Text("source.dfs.root");
}

SourceKind KindOf(const std::string& from, const Runtime& runtime) {
  const std::string lower = Lower(from);
  if (lower.starts_with("kafka:")) return SourceKind::kKafka;
  if (lower.starts_with("postgres:") || lower.starts_with("postgresql:") ||
      lower.starts_with("jdbc:"))
    return SourceKind::kPostgres;
  return runtime.store->Stat(JoinPath(AbsolutePath(from), ".hoodie")) ? SourceKind::kTable
                                                                      : SourceKind::kFolder;
}

void RequireFlagsFit(const StreamSettings& settings) {
  const StreamOptions& options = settings.options;
  const bool is_kafka = settings.source == SourceKind::kKafka;
  const auto refuse = [&](bool is_misplaced, const char* flag, const char* source) {
    if (is_misplaced && !options.replays)
      Fail(ErrorKind::kBadInput, "{} is for a stream from {}", flag, source);
  };
  refuse(!is_kafka && !options.topic_pattern.empty(), "--topic-pattern", "Kafka");
  refuse(!is_kafka && settings.decoding.format > MessageFormat::kAvro, "this --format", "Kafka");
  refuse(is_kafka && options.input.format && !options.format, "this --format", "a folder");
  refuse(settings.source != SourceKind::kTable && !options.consumer.empty(), "--consumer",
         "a table");
  refuse(settings.source != SourceKind::kPostgres && !options.growing_column.empty(), "--by",
         "Postgres");
  refuse(settings.source != SourceKind::kPostgres &&
             settings.decoding.format != MessageFormat::kMaxwell && !options.source_table.empty(),
         "--source-table", "Postgres or Maxwell");
  if (settings.source != SourceKind::kPostgres || options.replays) return;
  if (settings.postgres.table.empty())
    Fail(ErrorKind::kBadInput, "name the table in Postgres with --source-table");
  if (settings.postgres.growing_column.empty() && settings.pace.is_continuous)
    Fail(ErrorKind::kBadInput, "name a column that grows with every change, with --by");
}

}  // namespace

void ResolveSource(StreamerProperties& properties, const Runtime& runtime,
                   StreamSettings& settings) {
  using enum SourceKind;
  std::string& from = settings.options.from;
  const std::optional<SourceClass> named = ClassOf(properties);
  const std::map<SourceKind, std::string> places = {
      {kPostgres, ResolvePostgres(properties, runtime, settings)},
      {kTable, ResolveSourceTable(properties, settings)},
      {kFolder, ResolveFolder(properties, named, settings.options.input)},
      {kKafka, properties.Text("source.kafka.topic").empty() && !named ? "" : "kafka://"}};
  if (!from.empty()) {
    settings.source = KindOf(from, runtime);
  } else {
    const auto place = std::ranges::find_if(places, [&](const auto& entry) {
      return named ? entry.first == named->kind : !entry.second.empty();
    });
    if (place != places.end()) std::tie(settings.source, from) = *place;
    if (from.empty() && !settings.options.replays)
      Fail(
          ErrorKind::kBadInput,
          "name the source with --from, or with Hudi Streamer's --source-class and its properties");
  }
  if (from.starts_with("jdbc:")) from.erase(0, std::string_view("jdbc:").size());
  settings.postgres.url = settings.source_table.path = from;

  settings.kafka.properties = TakeKafkaProperties(settings.options.write.hudi);
  ResolveKafka(properties, settings);
  ResolveRegistry(properties, settings);
  ResolveDecoding(properties, named, settings);
  RequireFlagsFit(settings);
}

}  // namespace parka

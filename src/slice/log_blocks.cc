#include "slice/log_blocks.h"

#include <algorithm>
#include <map>

#include <arrow/buffer.h>
#include <arrow/util/crc32.h>

#include "base/fail.h"
#include "base/text.h"
#include "storage/files.h"

namespace parka {
namespace {

std::string_view TimeOf(const LogBlock& block) { return block.Header(BlockHeader::kInstant); }

void RequireCommittedBytes(const Ledger::Entry& entry, const arrow::Buffer& file,
                           const std::vector<LogBlock>& blocks) {
  const std::int64_t begin = entry.stat->log_offset;
  const std::int64_t end = begin + entry.stat->bytes;
  const auto is_damaged = [&](const LogBlock& block) {
    return block.offset < end && block.end > begin && TimeOf(block) != entry.write->time;
  };
  if (begin < 0 || end < begin || file.size() < end) {
    Fail(ErrorKind::kCorrupt, "the file has {} bytes, but commit {} left it with {}", file.size(),
         entry.write->time, end);
  }
  if (std::ranges::any_of(blocks, is_damaged) ||
      (entry.stat->crc32 &&
       *entry.stat->crc32 != arrow::internal::crc32(0, file.data() + begin, end - begin))) {
    Fail(ErrorKind::kCorrupt, "what commit {} wrote is damaged", entry.write->time);
  }
}

// Java passes over any broken block. That is right only for the leftovers of a failed write.
void RequireWhole(const Snapshot& snapshot, const FileGroupId& group, const DataFile& log,
                  const arrow::Buffer& file, const std::vector<LogBlock>& blocks) {
  for (const Ledger::Entry& entry : snapshot.ledger().WrittenTo(group)) {
    if (entry.stat->file_name == log.name) RequireCommittedBytes(entry, file, blocks);
  }
  const bool is_one_commit = !snapshot.table().config.format.logs_named_by_slice;
  if (is_one_commit && !snapshot.ledger().Covers(log.instant) &&
      (blocks.empty() || std::ranges::contains(blocks, BlockType::kCorrupt, &LogBlock::type))) {
    Fail(ErrorKind::kCorrupt, "what commit {} wrote is damaged", log.instant);
  }
}

void RequireKnown(const LogBlock& block) {
  if (block.type == BlockType::kHFile || block.type == BlockType::kCdc) {
    Fail(ErrorKind::kUnsupported, "{} log blocks are not supported",
         block.type == BlockType::kHFile ? "HFile" : "CDC");
  }
  const bool is_rollback = block.Header(BlockHeader::kCommandType) == "0";
  if (!IsDigits(TimeOf(block)) || (block.type == BlockType::kCommand && !is_rollback)) {
    Fail(ErrorKind::kCorrupt, "the log block at byte {} has a damaged header", block.offset);
  }
}

// Blocks apply instant by instant, in order of first appearance. Those of a log compaction take
// the place of the instants that they stand in for.
std::vector<LiveBlock> InApplyingOrder(std::vector<LiveBlock> blocks) {
  std::map<std::string, std::string, std::less<>> compacted_into;
  for (const LiveBlock& live : blocks) {
    for (const std::string& time : SplitList(live.block.Header(BlockHeader::kCompactedInstants))) {
      if (time < TimeOf(live.block)) compacted_into[time] = TimeOf(live.block);
    }
  }
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<LiveBlock>> by_place;
  for (LiveBlock& live : blocks) {
    std::string time(TimeOf(live.block));
    const bool is_compacted = compacted_into.contains(time);
    while (compacted_into.contains(time)) time = compacted_into.at(time);
    const auto [place, is_first] = places.try_emplace(time, by_place.size());
    if (is_first) by_place.emplace_back();
    if (!is_compacted) by_place[place->second].push_back(std::move(live));
  }
  blocks.clear();
  for (std::vector<LiveBlock>& place : by_place)
    std::ranges::move(place, std::back_inserter(blocks));
  return blocks;
}

}  // namespace

std::vector<LiveBlock> LoadLiveBlocks(const Snapshot& snapshot, const FileSlice& slice) {
  std::vector<LiveBlock> live;
  for (const DataFile& log : slice.logs) {
    const std::string path = snapshot.table().DataPath(slice.group.partition, log.name);
    Decoding(path, ErrorKind::kCorrupt, [&] {
      const BufferPtr file = ReadFile(snapshot.table().store(), path);
      std::vector<LogBlock> blocks = ParseLogFile(file);
      RequireWhole(snapshot, slice.group, log, *file, blocks);
      for (LogBlock& block : blocks) {
        if (block.type == BlockType::kCorrupt) continue;
        RequireKnown(block);
        if (block.type == BlockType::kCommand) {
          const std::string_view target = block.Header(BlockHeader::kTargetInstant);
          std::erase_if(live,
                        [&](const LiveBlock& earlier) { return TimeOf(earlier.block) == target; });
        } else if (snapshot.Sees(TimeOf(block))) {
          live.push_back({std::move(block), path});
        }
      }
    });
  }
  return InApplyingOrder(std::move(live));
}

}  // namespace parka

#include "timeline/timeline.h"

#include <algorithm>
#include <set>

#include <arrow/buffer.h>

#include "base/fail.h"
#include "storage/files.h"

namespace parka {
namespace {

// A shorter listing comes from a single call to the store.
constexpr std::size_t kLongListing = 256;

std::vector<Instant> ListInstantFiles(Store& store, const TimelineLayout& layout) {
  std::vector<Instant> files;
  for (const FileInfo& file : store.List(layout.folder)) {
    std::optional<Instant> instant = ParseInstantFileName(file.name);
    if (!instant) continue;
    if (instant->IsCompleted() && instant->completed.empty()) {
      instant->completed =
          std::max(instant->time, FormatInstantTime(file.modified_ms, layout.zone));
    }
    instant->file_size = file.size;
    files.push_back(*std::move(instant));
  }
  return files;
}

// A long listing may show a commit yet miss an earlier one that landed while it ran. Commits
// appear in order of completion, so a second listing has all of them up to the first one's last.
std::vector<Instant> ListWithoutGaps(Store& store, const TimelineLayout& layout) {
  std::vector<Instant> files = ListInstantFiles(store, layout);
  if (files.size() < kLongListing) return files;
  const std::string last = std::ranges::max(files, {}, &Instant::completed).completed;
  files = ListInstantFiles(store, layout);
  std::erase_if(files, [&](const Instant& file) { return file.completed > last; });
  return files;
}

template <typename Parse>
auto ParseFile(Store& store, const std::string& path, const Parse& parse) {
  return Decoding(path, ErrorKind::kCorrupt,
                  [&] { return parse(std::string_view(*ReadFile(store, path))); });
}

}  // namespace

Timeline::Timeline(std::shared_ptr<Store> store, TimelineLayout layout)
    : store_(std::move(store)), layout_(std::move(layout)) {
  std::map<std::pair<std::string, bool>, Instant> furthest;
  for (Instant& file : ListWithoutGaps(*store_, layout_)) {
    Instant& known = furthest[{file.time, file.action == Action::kSavepoint}];
    if (file.state >= known.state) known = std::move(file);
  }
  for (const auto& [key, instant] : furthest) {
    instants_.push_back(instant);
    // Archiving may pass over a savepointed commit, which then does not mark where it stopped.
    if (first_write_.empty() && instant.IsWrite() && instant.IsCompleted() &&
        !furthest.contains({instant.time, true})) {
      first_write_ = instant.time;
    }
  }
}

const Instant* Timeline::Find(std::string_view time) const {
  const auto found = std::ranges::lower_bound(instants_, time, std::less<>(), &Instant::time);
  const bool matches =
      found != instants_.end() && found->time == time && found->action != Action::kSavepoint;
  return matches ? &*found : nullptr;
}

bool Timeline::IsArchived(std::string_view time) const {
  return time < first_write_ && Find(time) == nullptr;
}

const Instant* Timeline::FindWrite(std::string_view time) const {
  const Instant* instant = Find(time);
  if (IsArchived(time)) {
    const auto found = Archive().find(time);
    if (found != Archive().end()) instant = &found->second.instant;
  }
  return instant != nullptr && instant->IsWrite() && instant->IsCompleted() ? instant : nullptr;
}

std::vector<const Instant*> Timeline::Writes(bool with_archive) const {
  std::vector<const Instant*> writes;
  if (with_archive) {
    for (const auto& [time, archived] : Archive()) {
      if (Find(time) == nullptr) writes.push_back(&archived.instant);
    }
  }
  for (const Instant& instant : instants_) {
    if (instant.IsWrite() && instant.IsCompleted()) writes.push_back(&instant);
  }
  std::ranges::sort(writes, {}, &Instant::time);
  return writes;
}

const CommitMetadata& Timeline::ReadCommit(const Instant& write) const {
  const ArchivedInstant* archived = write.file_name.empty() ? &Archive().at(write.time) : nullptr;
  if (archived == nullptr && write.action == Action::kReplaceCommit && write.file_size == 0) {
    Fail(ErrorKind::kCorrupt, "{} is empty, so the files that it replaced are unknown",
         PathOf(write.file_name));
  }
  const std::scoped_lock lock(mutex_);
  if (!commits_.contains(write.time)) {
    commits_[write.time] = archived != nullptr
                               ? archived->read_commit()
                               : ParseFile(*store_, PathOf(write.file_name), ParseCommitMetadata);
  }
  return commits_.at(write.time);
}

std::vector<FileGroupId> Timeline::ReadServicePlan(const Instant& pending) const {
  const std::string path = PathOf(InstantFileName(pending.time, pending.action, State::kRequested));
  if (!store_->Stat(path)) return {};  // Rolled back since the listing.
  return ParseFile(*store_, path, ParseServicePlan);
}

RollbackPlan Timeline::ReadRollbackPlan(const Instant& pending) const {
  return ParseFile(*store_,
                   PathOf(InstantFileName(pending.time, pending.action, State::kRequested)),
                   ParseRollbackPlan);
}

std::string Timeline::NextTime(Clock& clock, std::string_view also_after) const {
  std::string_view latest = also_after;
  for (const Instant& instant : instants_) {
    latest = std::max<std::string_view>({latest, instant.time, instant.completed});
  }
  std::string now = FormatInstantTime(clock.NowMs(), layout_.zone);
  return now > latest ? now : FollowingInstantTime(latest);
}

std::string Timeline::PathOf(std::string_view file_name) const {
  return JoinPath(layout_.folder, file_name);
}

const std::map<std::string, ArchivedInstant, std::less<>>& Timeline::Archive() const {
  const std::scoped_lock lock(mutex_);
  if (!archive_) {
    const auto load = layout_.archive_is_parquet ? LoadParquetArchive : LoadLogArchive;
    const std::vector<ArchivedInstant> loaded = load(*store_, layout_.archive_folder);
    archive_.emplace();
    for (const ArchivedInstant& archived : loaded) {
      if (archived.instant.IsWrite()) archive_->emplace(archived.instant.time, archived);
    }
  }
  return *archive_;
}

}  // namespace parka

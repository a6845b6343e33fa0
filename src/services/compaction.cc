#include "services/compaction.h"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "services/planned_service.h"

namespace parka {
namespace {

// Each log costs every read and upsert a file to open. Large ones cost by their bytes, but are only
// worth the copy of the base file once they come to half of it.
constexpr std::int64_t kMostLogs = 16;
constexpr std::int64_t kFewestLargeLogs = 4;
constexpr std::int64_t kLargeLogBytes = 16 << 20;

const PlannedService& Compaction() {
  static const PlannedService kService{
      "compaction", Action::kCompaction,
      [](const WriteContext& /*context*/, const ServicePlan& /*plan*/, std::size_t /*group*/,
         std::vector<FileSlice> slices) {
        std::vector<PlannedTask> tasks;
        if (!slices[0].empty())
          tasks.emplace_back().task = {.kind = WriteTask::Kind::kRewrite,
                                       .slice = std::move(slices[0])};
        return tasks;
      }};
  return kService;
}

ChooseSlices Where(std::function<bool(const FileSlice&)> is_due) {
  return [is_due = std::move(is_due)](std::span<const FileSlice> slices) {
    ServicePlan plan;
    for (const FileSlice& slice : slices) {
      if (!slice.logs.empty() && is_due(slice)) plan.groups.push_back({{ToPlanned(slice)}});
    }
    return plan;
  };
}

std::vector<const Instant*> DeltaCommitsSinceCompaction(const Timeline& timeline) {
  std::vector<const Instant*> commits;
  for (const Instant& instant : timeline.instants() | std::views::reverse) {
    if (instant.action == Action::kCompaction || instant.action == Action::kCommit) break;
    if (instant.action == Action::kDeltaCommit && instant.IsCompleted())
      commits.push_back(&instant);
  }
  return commits;
}

bool IsDueBySize(const CompactionSettings& settings, const FileSlice& slice) {
  const std::int64_t logs = std::ssize(slice.logs);
  if (settings.commits || settings.seconds || settings.log_bytes || settings.log_files) {
    return (settings.log_bytes && slice.LogBytes() >= settings.log_bytes) ||
           (settings.log_files && logs >= settings.log_files);
  }
  return logs >= kMostLogs || (logs >= kFewestLargeLogs &&
                               slice.LogBytes() >= std::max(kLargeLogBytes, slice.Bytes() / 3));
}

}  // namespace

ServiceResults Compact(const ServiceContext& context, ServiceSteps steps,
                       const std::set<FileGroupId>* groups) {
  if (context.table.config.type != TableType::kMergeOnRead) return {};
  ServiceResults results;
  if (steps != ServiceSteps::kSchedule)
    results =
        RunPending(context, Compaction(), steps == ServiceSteps::kRun ? Adopt::kAll : Adopt::kIdle);
  if (steps == ServiceSteps::kRun) return results;
  const auto is_chosen = [&](const FileSlice& slice) {
    return groups == nullptr || groups->contains(slice.group);
  };
  results.append_range(Schedule(context, Compaction(), std::nullopt, Where(is_chosen),
                                steps == ServiceSteps::kScheduleAndRun));
  return results;
}

ServiceResults RunIdleCompactions(const ServiceContext& context) {
  return RunPending(context, Compaction(), Adopt::kIdle);
}

ServiceResults CompactIfDue(const ServiceContext& context, const Timeline& timeline, Scope scope) {
  const CompactionSettings& settings = context.settings.compaction;
  const Inline mode = scope ? settings.after_write : Inline::kRun;
  if (context.table.config.type != TableType::kMergeOnRead || mode == Inline::kNothing) return {};
  ServiceResults results;
  if (mode == Inline::kRun &&
      std::ranges::contains(timeline.instants(), Action::kCompaction, &Instant::action))
    results = RunPending(context, Compaction(), scope ? Adopt::kNeglected : Adopt::kIdle);

  const std::vector<const Instant*> commits = DeltaCommitsSinceCompaction(timeline);
  const bool has_enough_commits = settings.commits && std::ssize(commits) >= settings.commits;
  for (std::size_t i = 0; scope && has_enough_commits && i < commits.size(); ++i) {
    for (const WriteStat& stat : timeline.ReadCommit(*commits[i]).stats)
      scope->insert(stat.group.partition);
  }
  const std::string old_enough =
      settings.seconds ? context.TimeAgo(std::chrono::seconds(*settings.seconds)) : "";
  const auto is_due = [&](const FileSlice& slice) {
    const bool is_old = slice.FirstInstant() <= old_enough;
    return (settings.needs_both ? has_enough_commits && is_old : has_enough_commits || is_old) ||
           IsDueBySize(settings, slice);
  };
  results.append_range(Schedule(context, Compaction(), scope, Where(is_due), mode == Inline::kRun));
  return results;
}

}  // namespace parka

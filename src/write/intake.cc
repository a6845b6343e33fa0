#include "write/intake.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>

#include "base/parallel.h"
#include "schema/column_error.h"

namespace parka {
namespace {

// Neighbouring rows of a part: a batch, and those that the source left out of it.
struct Piece {
  std::int64_t first_row = 0;
  BatchPtr rows;  // May be null.
  std::vector<BadRow> left_out;

  // The number, within the part, of a row of the batch.
  std::int64_t RowAt(std::int64_t index) const {
    const auto comes_first = [&](std::int64_t i) {
      return left_out[i].row - i <= first_row + index;
    };
    const auto indexes = std::views::iota(std::int64_t{0}, std::ssize(left_out));
    return first_row + index +
           (std::ranges::partition_point(indexes, comes_first) - indexes.begin());
  }
};

void ReadPieces(const Source& source, std::size_t part, const Intake& intake,
                const std::function<void(Piece)>& take) {
  std::deque<BadRow> waiting;
  ReadRequest request = intake.request;
  if (intake.reject) request.set_aside = [&](BadRow bad) { waiting.push_back(std::move(bad)); };
  std::int64_t end = 0;
  source.Read(part, request, [&](const BatchPtr& batch) {
    Piece piece{end, batch};
    for (end += batch->num_rows(); !waiting.empty() && waiting.front().row <= end; ++end) {
      piece.left_out.push_back(std::move(waiting.front()));
      waiting.pop_front();
    }
    take(std::move(piece));
  });
  if (!waiting.empty()) take({end, nullptr, {waiting.begin(), waiting.end()}});
}

bool IsFaultOfRow(const Error& error) {
  return error.kind() == ErrorKind::kBadInput && error.row() && !IsColumnError(error);
}

// What is left to do for some pieces of one part.
class Outcome {
 public:
  explicit Outcome(const Intake& intake) : intake_(&intake) {}

  void Add(Piece piece) {
    if (piece.rows && piece.rows->num_rows() > 0) {
      try {
        steps_.push_back(intake_->prepare(*piece.rows));
      } catch (const Error& error) {
        if (!intake_->reject || !IsFaultOfRow(error)) Rethrow(error, piece, 0);
        AddGoodRows(piece);
      }
    }
    bad_.append_range(piece.left_out | std::views::as_rvalue);
  }

  // All at once, since a source may have to read the part again to tell.
  void LocateBadRows(const Source& source, std::size_t part) {
    if (bad_.empty()) return;
    std::ranges::sort(bad_, {}, &BadRow::row);
    std::vector<RowOrigin> origins = source.Locate(
        part, bad_ | std::views::transform(&BadRow::row) | std::ranges::to<std::vector>());
    for (auto [bad, origin] : std::views::zip(bad_, origins)) {
      rejected_.push_back({source.name(), std::move(origin.place), std::move(bad.reason),
                           std::move(origin.text.empty() ? bad.json : origin.text)});
    }
    bad_ = {};
  }

  void Finish() const {
    for (const RejectedRow& row : rejected_) intake_->reject(row);
    for (const auto& step : steps_) step();
  }

 private:
  using Reasons = std::map<std::int64_t, std::string>;

  [[noreturn]] static void Rethrow(const Error& error, const Piece& piece, std::int64_t begin) {
    throw Error(error.kind(), error.what(),
                error.row().transform([&](std::int64_t row) { return piece.RowAt(begin + row); }));
  }

  // A failure tells of one row only. Halving what is left keeps many of them from costing a pass
  // over the batch each.
  void FindBadRows(const Piece& piece, std::int64_t begin, std::int64_t end, Reasons& found) const {
    if (begin >= end) return;
    std::int64_t bad = 0;
    try {
      intake_->prepare(*piece.rows->Slice(begin, end - begin));
      return;
    } catch (const Error& error) {
      if (!IsFaultOfRow(error)) Rethrow(error, piece, begin);
      bad = begin + *error.row();
      found.emplace(bad, error.what());
    }
    const std::int64_t middle = begin + ((end - begin) / 2);
    FindBadRows(piece, begin, std::min(bad, middle), found);
    FindBadRows(piece, bad < middle ? bad + 1 : middle, std::max(bad, middle), found);
    FindBadRows(piece, std::max(bad + 1, middle), end, found);
  }

  void AddGoodRows(const Piece& piece) {
    Reasons found;
    FindBadRows(piece, 0, piece.rows->num_rows(), found);
    for (auto& [index, reason] : found)
      bad_.push_back({piece.RowAt(index), std::move(reason), RowAsJson(*piece.rows, index)});
    const BatchPtr good =
        WithoutRows(*piece.rows, found | std::views::keys | std::ranges::to<std::vector>());
    if (good->num_rows() > 0) steps_.push_back(intake_->prepare(*good));
  }

  const Intake* intake_;
  std::vector<std::function<void()>> steps_;
  std::vector<BadRow> bad_;
  std::vector<RejectedRow> rejected_;
};

class Pipeline {
 public:
  Pipeline(const Runtime& runtime, const Intake& intake)
      : runtime_(runtime), intake_(intake), ahead_(*runtime.executor) {}

  void Read(const Source& source, std::size_t part) {
    const std::int64_t bytes = source.PartBytes(part);
    if (bytes > intake_.bytes_ahead / 2) {
      Stream(source, part);
      return;
    }
    Push(source, part, {bytes, /*ends_part=*/true}, [this, &source, part](Outcome& outcome) {
      ReadPieces(source, part, intake_, [&](Piece piece) { outcome.Add(std::move(piece)); });
    });
  }

  void Drain() {
    while (!ahead_.empty()) FinishOldest();
  }

 private:
  struct Job {
    std::int64_t bytes;
    bool ends_part;
  };

  // A part too large to hold is decoded on this thread, and its batches are prepared on the others.
  void Stream(const Source& source, std::size_t part) {
    std::exception_ptr earlier_failure;  // It has its place already, or is not about the input.
    const auto take = [&](Piece piece) {
      try {
        Push(source, part, {kBatchBytes, /*ends_part=*/false},
             [piece = std::move(piece)](Outcome& outcome) { outcome.Add(piece); });
      } catch (...) {
        earlier_failure = std::current_exception();
        throw;
      }
    };
    try {
      AtPart(source, part, [&] { ReadPieces(source, part, intake_, take); });
    } catch (const Error&) {
      if (earlier_failure) std::rethrow_exception(earlier_failure);
      Drain();
      throw;
    }
    runtime_.observer->Advance(1);
  }

  void Push(const Source& source, std::size_t part, Job job, std::function<void(Outcome&)> fill) {
    while (std::cmp_greater(ahead_.size(), runtime_.executor->threads()) ||
           (!ahead_.empty() && bytes_ + job.bytes > intake_.bytes_ahead)) {
      FinishOldest();
    }
    jobs_.push_back(job);
    bytes_ += job.bytes;
    ahead_.Push([this, &source, part, fill = std::move(fill)] {
      Outcome outcome(intake_);
      AtPart(source, part, [&] {
        fill(outcome);
        outcome.LocateBadRows(source, part);
      });
      return outcome;
    });
  }

  void FinishOldest() {
    ahead_.Pop().Finish();
    bytes_ -= jobs_.front().bytes;
    if (jobs_.front().ends_part) runtime_.observer->Advance(1);
    jobs_.pop_front();
  }

  const Runtime& runtime_;
  const Intake& intake_;
  std::deque<Job> jobs_;
  std::int64_t bytes_ = 0;
  ReadAhead<Outcome> ahead_;  // Last, so that its work ends first.
};

}  // namespace

void ReadSources(const Runtime& runtime, std::span<const std::shared_ptr<const Source>> sources,
                 const Intake& intake) {
  std::int64_t parts = 0;
  for (const auto& source : sources) parts += static_cast<std::int64_t>(source->parts());
  runtime.observer->StartStage("Reading the input", parts);
  Pipeline pipeline(runtime, intake);
  for (const auto& source : sources) {
    for (std::size_t part = 0; part < source->parts(); ++part) pipeline.Read(*source, part);
  }
  pipeline.Drain();
}

}  // namespace parka

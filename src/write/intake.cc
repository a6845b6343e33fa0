#include "write/intake.h"

#include <vector>

#include "base/fail.h"
#include "base/parallel.h"

namespace parka {
namespace {

using Steps = std::vector<std::function<void()>>;

Steps ReadPart(const Source& source, std::size_t part, const Intake& intake) {
  Steps steps;
  std::int64_t rows_before = 0;
  AtPart(source, part, [&] {
    source.Read(part, intake.request, [&](const BatchPtr& batch) {
      try {
        if (batch->num_rows() > 0) steps.push_back(intake.prepare(*batch));
      } catch (const Error& error) {
        throw Error(error.kind(), error.what(),
                    error.row().transform([&](std::int64_t row) { return rows_before + row; }));
      }
      rows_before += batch->num_rows();
    });
  });
  return steps;
}

}  // namespace

void ReadSources(const Runtime& runtime, std::span<const std::shared_ptr<const Source>> sources,
                 const Intake& intake) {
  std::vector<std::pair<const Source*, std::size_t>> parts;
  for (const auto& source : sources) {
    for (std::size_t part = 0; part < source->parts(); ++part)
      parts.emplace_back(source.get(), part);
  }
  runtime.observer->StartStage("Reading the input", std::ssize(parts));
  InOrder<Steps> read(
      *runtime.executor, parts.size(), runtime.executor->threads() + 1,
      [&](std::size_t i) { return ReadPart(*parts[i].first, parts[i].second, intake); });
  while (const std::optional<Steps> steps = read.Next()) {
    for (const auto& step : *steps) step();
    runtime.observer->Advance(1);
  }
}

}  // namespace parka

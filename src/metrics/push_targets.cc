#include "metrics/push_targets.h"

#include <algorithm>
#include <cctype>
#include <format>

#include <arrow/util/uri.h>

#include "api/option_table.h"
#include "base/fail.h"
#include "base/text.h"
#include "codec/properties.h"
#include "storage/settings.h"

namespace parka {
namespace {

constexpr std::string_view kHudiPrefix = "hoodie.metrics.pushgateway.";
constexpr std::string_view kOtlpPath = "/v1/metrics";

// People leave out the scheme, or add a slash.
std::string BaseUrl(std::string url, std::string_view what) {
  if (url.empty()) return url;
  if (!url.contains("://")) url.insert(0, "http://");
  arrow::util::Uri uri;
  if (!uri.Parse(url).ok() || (Lower(uri.scheme()) != "http" && Lower(uri.scheme()) != "https") ||
      uri.host().empty() || url.find_first_of("?#") != std::string::npos)
    Fail(ErrorKind::kBadInput, "write the address of {} as http[s]://HOST[:PORT][/PATH]", what);
  while (url.ends_with('/')) url.pop_back();
  return url;
}

bool IsFreeLabel(const std::string& name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && !IsDigits(name.substr(0, 1)) && !name.starts_with("__") &&
         std::ranges::all_of(name, is_word) &&
         !std::ranges::contains(
             SplitList("job,table,command,kind,outcome,catalog,phase,severity,stream,le"), name);
}

std::map<std::string, std::string> ParseLabels(const std::string& text) {
  std::map<std::string, std::string> labels;
  for (const std::string& pair : SplitList(text)) {
    const std::size_t colon = std::min(pair.find(':'), pair.size());
    const std::string name(Trim(pair.substr(0, colon)));
    if (!IsFreeLabel(name))
      Fail(ErrorKind::kBadInput, "{} is no name for a label, or one that Parka uses", Quote(name));
    labels[name] = Trim(pair.substr(std::min(colon + 1, pair.size())));
  }
  return labels;
}

// Hudi's defaults, a random suffix and deletion at the end, would hide a short job's metrics.
void TakeHudiOptions(HudiOptions& options, Random& random, PushTargets& targets) {
  std::vector<std::string> known;
  const auto take = [&](std::string_view suffix, const std::string& otherwise, const auto& parse) {
    const std::string& name = known.emplace_back(std::format("{}{}", kHudiPrefix, suffix));
    return Decoding(name, ErrorKind::kBadInput,
                    [&] { return parse(TakeValue(options, name, otherwise)); });
  };
  const auto as_text = [](const std::string& text) { return text; };
  const auto as_number = [](const std::string& text) { return OptionNumber(text, 1, 1 << 20); };
  const std::string host = take("host", "localhost", as_text);
  const std::int64_t port = take("port", "9091", as_number);
  targets.job = take("job.name", targets.job, as_text);
  if (take("random.job.name.suffix", "false", OptionFlag))
    targets.job += std::to_string(random.Next());
  targets.labels = take("report.labels", "", ParseLabels);
  targets.period = std::chrono::seconds(take("report.period.seconds", "30", as_number));
  targets.deletes_on_shutdown = take("delete.on.shutdown", "false", OptionFlag);
  if (const auto rest = options.lower_bound(kHudiPrefix);
      rest != options.end() && rest->first.starts_with(kHudiPrefix))
    Fail(ErrorKind::kBadInput, "the option {} is unknown or not supported.{}", Quote(rest->first),
         Suggest(rest->first, known));

  const auto reporter = options.find("hoodie.metrics.reporter.type");
  if (reporter == options.end() || Lower(Trim(reporter->second)) != "prometheus_pushgateway")
    return;
  options.erase(reporter);
  if (Decoding("hoodie.metrics.on", ErrorKind::kBadInput,
               [&] { return OptionFlag(TakeValue(options, "hoodie.metrics.on", "false")); })) {
    const std::string_view scheme = port == 443 && !host.contains("://") ? "https://" : "";
    targets.pushgateway = std::format("{}{}:{}", scheme, host, port);
  }
}

// As OpenTelemetry's SDKs take them: NAME=VALUE, with commas between and percent-encoded.
auto OtlpHeaders() {
  decltype(PushTargets::otlp_headers) headers;
  for (const std::string& pair : SplitList(EnvironmentValue(
           {"OTEL_EXPORTER_OTLP_METRICS_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS"}))) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos || pair.find_first_of("\r\n") != std::string::npos)
      Fail(ErrorKind::kBadInput, "write OTEL_EXPORTER_OTLP_HEADERS as NAME=VALUE,NAME=VALUE");
    headers[Lower(Trim(pair.substr(0, equals)))] =
        arrow::util::UriUnescape(Trim(pair.substr(equals + 1)));
  }
  return headers;
}

}  // namespace

PushTargets TakePushTargets(HudiOptions& options, Random& random) {
  PushTargets targets;
  TakeHudiOptions(options, random, targets);
  targets.job = TakeValue(options, kMetricsJobOption, targets.job);
  targets.pushgateway =
      BaseUrl(TakeValue(options, kPushgatewayOption, targets.pushgateway), "the Pushgateway");
  if (targets.pushgateway.ends_with("/metrics"))
    targets.pushgateway.resize(targets.pushgateway.rfind('/'));
  targets.otlp = BaseUrl(TakeValue(options, kOtlpOption), "the OTLP receiver");
  if (targets.otlp.empty()) return targets;
  if (!targets.otlp.ends_with(kOtlpPath)) targets.otlp += kOtlpPath;
  targets.otlp_headers = OtlpHeaders();
  return targets;
}

}  // namespace parka

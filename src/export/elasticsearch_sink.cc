#include <algorithm>
#include <format>
#include <memory>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/text.h"
#include "export/http_endpoint.h"
#include "export/sink.h"
#include "output/json_rows.h"
#include "output/text_types.h"
#include "schema/value_text.h"
#include "storage/wire.h"

namespace parka {
namespace {

constexpr std::size_t kBulkBytes = 5 << 20;
constexpr std::size_t kLongestId = 512;
constexpr int kTooLarge = 413;

std::string DocumentId(std::string_view id) {
  return id.size() <= kLongestId ? std::string(id) : Hex(Sha256(id));
}

class ElasticsearchSink final : public Sink {
 public:
  explicit ElasticsearchSink(SinkContext& context)
      : patience_(context.patience), server_(context, "Elasticsearch", 9200, 9200) {
    // A user who may only write gets 403 here, which still shows that the credentials hold.
    server_.Send({.url = "/"});
    patience_.Reset();
  }

  void Send(const Delivery& delivery) override {
    const BatchPtr shown = WithTextTypes(*delivery.rows);
    const JsonRows rows(*shown);
    for (std::int64_t row = 0; row < delivery.ids->length(); ++row) {
      body_ += delivery.is_delete ? R"({"delete":{"_id":)" : R"({"index":{"_id":)";
      AppendJsonString(DocumentId(delivery.ids->GetView(row)), body_);
      body_ += "}}\n";
      if (!delivery.is_delete) {
        rows.Append(row, body_);
        body_ += '\n';
      }
      offsets_.push_back(body_.size());
      if (body_.size() >= kBulkBytes) Flush();
    }
  }

  // What follows a rejected action is sent again with it, so that none overtakes another.
  void Flush() override {
    for (std::size_t next = 0; next + 1 < offsets_.size();) {
      const std::size_t count = std::min(most_actions_, offsets_.size() - 1 - next);
      const HttpReply reply = Post(next, count);
      if (reply.status == kTooLarge && count > 1) {
        most_actions_ = count / 2;
        continue;
      }
      const std::size_t taken = CountTaken(reply, count);
      next += taken;
      if (taken > 0) patience_.Reset();
      if (taken < count) patience_.Wait("Elasticsearch is too busy for some of the rows");
    }
    body_.clear();
    offsets_.resize(1);
  }

 private:
  HttpReply Post(std::size_t first, std::size_t count) {
    const std::size_t begin = offsets_[first];
    return server_.Send(
        {.method = "POST",
         .url = std::format("/{}/_bulk", EscapeUrl(server_.name())),
         .query = {{"filter_path", "items.*._id,items.*.status,items.*.error"}},
         .headers = {{"content-type", "application/x-ndjson"}},
         .body = std::string_view(body_).substr(begin, offsets_[first + count] - begin)},
        [](const HttpReply& reply) { return reply.status == 500; });
  }

  // How many actions came before the first that is worth another try.
  std::size_t CountTaken(const HttpReply& reply, std::size_t count) const {
    const auto json = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
    if (!reply.ok() || !json.contains("items") || json["items"].size() != count)
      server_.Refuse(reply);
    std::size_t taken = 0;
    for (const nlohmann::json& item : json["items"]) {
      if (!item.is_object() || item.size() != 1 || !item.front().is_object()) server_.Refuse(reply);
      const nlohmann::json& outcome = item.front();
      const int status = outcome.value("status", 0);
      if (status == 429 || status >= 500) break;
      const bool was_gone = status == 404 && item.contains("delete");
      if (status / 100 != 2 && !was_gone) {
        Fail(ErrorKind::kUnsupported, "Elasticsearch refused the row {}: {}",
             Quote(outcome.value("_id", "")),
             Printable(outcome.value("error", nlohmann::json(status)).dump()));
      }
      ++taken;
    }
    return taken;
  }

  Patience& patience_;
  HttpEndpoint server_;
  std::string body_;
  std::vector<std::size_t> offsets_ = {0};  // Where each action begins, and the last one ends.
  std::size_t most_actions_ = 10'000;
};

}  // namespace

std::unique_ptr<Sink> OpenElasticsearchSink(SinkContext& context) {
  return std::make_unique<ElasticsearchSink>(context);
}

}  // namespace parka

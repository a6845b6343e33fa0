#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <format>
#include <memory>
#include <string>

#include <arrow/array.h>

#include "base/fail.h"
#include "base/text.h"
#include "export/sink.h"
#include "kafka/client.h"
#include "kafka/settings.h"
#include "output/json_rows.h"
#include "output/text_types.h"

namespace parka {
namespace {

constexpr int kPollMs = 5;
constexpr int kQuietPolls = 1000;  // With no message delivered, before that counts as an outage.
constexpr int kMetadataMs = 1000;

class KafkaSink final : public Sink {
 public:
  KafkaSink(SinkContext& context, const std::string& topic, const Properties& given,
            const Properties& fixed)
      : patience_(context.patience),
        name_(topic),
        client_(RD_KAFKA_PRODUCER, given,
                {{"partitioner", "murmur2_random"},  // As Java's producer.
                 {"compression.type", "lz4"},
                 {"queue.buffering.max.kbytes", "32768"}},
                fixed, *context.runtime.observer),
        topic_(rd_kafka_topic_new(client_.get(), topic.c_str(), nullptr), rd_kafka_topic_destroy) {
    if (!topic_) Fail(ErrorKind::kBadInput, "{} cannot name a Kafka topic", Quote(topic));
    RequireTopic();
  }

  void Send(const Delivery& delivery) override {
    const BatchPtr shown = WithTextTypes(*delivery.rows);
    const JsonRows rows(*shown);
    std::string value;
    for (std::int64_t row = 0; row < delivery.ids->length(); ++row) {
      const std::string_view key = delivery.ids->GetView(row);
      value.clear();
      if (!delivery.is_delete) rows.Append(row, value);
      while (rd_kafka_produce(topic_.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                              delivery.is_delete ? nullptr : value.data(), value.size(),
                              std::to_address(key.begin()), key.size(), nullptr) != 0) {
        const rd_kafka_resp_err_t error = rd_kafka_last_error();
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) Refuse(error, "the row " + Quote(key));
        AwaitProgress();
      }
    }
    Poll(0);
  }

  void Flush() override {
    while (rd_kafka_outq_len(client_.get()) > 0) AwaitProgress();
    Poll(0);
  }

 private:
  // The client would hold messages for an unknown topic, in case it is about to appear.
  void RequireTopic() {
    for (int round = 0;; ++round) {
      const rd_kafka_metadata_t* metadata = nullptr;
      rd_kafka_resp_err_t error =
          rd_kafka_metadata(client_.get(), 0, topic_.get(), &metadata, kMetadataMs);
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
        if (metadata->topic_cnt > 0) error = metadata->topics[0].err;
        rd_kafka_metadata_destroy(metadata);
      }
      Poll(0);
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) break;
      // A broker that creates topics on demand first says that it has none.
      constexpr int kRoundsToAppear = 4;
      if (error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
          error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
          (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && round >= kRoundsToAppear))
        Fail(ErrorKind::kBadInput, "Kafka topic {}: {}", Quote(name_), rd_kafka_err2str(error));
      patience_.Wait(Reason(error));
    }
    patience_.Reset();
  }

  void Poll(int timeout_ms) {
    rd_kafka_poll(client_.get(), timeout_ms);
    client_.RequireAccepted();
    if (client_.undelivered() != RD_KAFKA_RESP_ERR_NO_ERROR) Refuse(client_.undelivered(), "a row");
  }

  // The queue's length also counts reports of errors, so those are served first.
  void AwaitProgress() {
    Poll(0);
    const int waiting = rd_kafka_outq_len(client_.get());
    for (int polls = 1; waiting > 0; ++polls) {
      Poll(kPollMs);
      if (rd_kafka_outq_len(client_.get()) < waiting) break;
      patience_.RequireRunning();
      if (polls % kQuietPolls == 0) patience_.Wait(Reason(RD_KAFKA_RESP_ERR__TIMED_OUT));
    }
    patience_.Reset();
  }

  std::string Reason(rd_kafka_resp_err_t error) const {
    const std::string failure = client_.LastFailure();
    const bool is_local = error < RD_KAFKA_RESP_ERR__END;
    return std::format("Kafka: {}",
                       is_local && !failure.empty() ? failure : rd_kafka_err2str(error));
  }

  [[noreturn]] void Refuse(rd_kafka_resp_err_t error, const std::string& what) const {
    constexpr std::array kLasting = {
        RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE,
        RD_KAFKA_RESP_ERR_INVALID_RECORD, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
        RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED};
    Fail(std::ranges::contains(kLasting, error) ? ErrorKind::kUnsupported : ErrorKind::kIo,
         "the Kafka topic {} did not take {}: {}", Quote(name_), what, rd_kafka_err2str(error));
  }

  Patience& patience_;
  std::string name_;
  KafkaClient client_;
  std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> topic_;
};

}  // namespace

std::unique_ptr<Sink> OpenKafkaSink(SinkContext& context) {
  const KafkaAddress address = KafkaAddress::Parse(context.address).value_or(KafkaAddress());
  Properties settings = context.settings;
  const Properties given = TakeKafkaProperties(settings);
  if (address.topic.empty() || (address.brokers.empty() && !given.contains("bootstrap.servers")))
    Fail(ErrorKind::kBadInput, "a Kafka sink is kafka://HOST:PORT/TOPIC");
  if (given.contains("transactional.id"))
    Fail(ErrorKind::kBadInput, "an export uses no transactions; leave out transactional.id");
  // The idempotent producer keeps a partition's order through retries, which never time out.
  Properties fixed = {{"enable.idempotence", "true"},
                      {"acks", "all"},
                      {"message.timeout.ms", "0"},
                      {"delivery.report.only.error", "true"}};
  if (!address.brokers.empty()) fixed["bootstrap.servers"] = address.brokers;
  return std::make_unique<KafkaSink>(context, address.topic, given, fixed);
}

}  // namespace parka

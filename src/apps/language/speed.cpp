#include "apps/language/speed.h"

#include <algorithm>
#include <random>

#include "support/stopwatch.h"

namespace dojo::language {
namespace {

constexpr std::int64_t kPromptTokens = 512;
constexpr std::int64_t kLongDepth = 2048;
constexpr std::int64_t kBatch = 8;
/// A round of decoding takes so many steps.
constexpr std::int64_t kDecodedTokens = 32;

class SpeedMeter {
 public:
  SpeedMeter(const Network& network, const Workload& workload)
      : network_(network),
        workload_(workload),
        steps_(workload.tokens > 1 ? 1
                                   : std::min(kDecodedTokens, network.context() - workload.depth)),
        cache_(network.new_cache(workload.sequences, workload.depth + (steps_ * workload.tokens))),
        logits_(workload.sequences * network.architecture().vocabulary()) {
    feed(0, workload.depth);
    time_round();
  }

  /// In tokens a second.
  double time_round() {
    const Stopwatch stopwatch;
    for (std::int64_t step = 0; step < steps_; ++step) {
      feed(workload_.depth + step, workload_.tokens);
    }
    return static_cast<double>(steps_ * workload_.tokens * workload_.sequences) /
           stopwatch.seconds();
  }

  Speed without_times() const {
    const std::int64_t rows = workload_.sequences * workload_.tokens;
    const std::int64_t seen = workload_.depth + (steps_ * workload_.tokens / 2);
    const double cache_bytes = static_cast<double>(seen * cache_.bytes_per_token());
    const auto weight_bytes = static_cast<double>(network_.kernel().weight_bytes());
    return {.workload = workload_,
            .bytes_per_token = (weight_bytes / static_cast<double>(std::min(rows, kChunkRows))) +
                               (cache_bytes / static_cast<double>(workload_.tokens)),
            .operations_per_token = network_.operations_per_token(seen, workload_.tokens)};
  }

 private:
  /// Only each sequence's last token gets its logits.
  void feed(std::int64_t start, std::int64_t count) {
    std::uniform_int_distribution<Token> draw(
        0, static_cast<Token>(network_.architecture().vocabulary() - 1));
    for (std::int64_t done = 0; done < count; done += kChunkRows) {
      std::vector<Token> tokens(std::min(kChunkRows, count - done));
      Rows rows;
      for (std::int64_t slot = 0; slot < workload_.sequences; ++slot) {
        std::ranges::generate(tokens, [&] { return draw(random_); });
        rows.add(tokens, slot, start + done);
        if (done + kChunkRows >= count) rows.wanted.push_back(rows.size() - 1);
      }
      network_.forward(rows, cache_, logits_.data());
    }
  }

  const Network& network_;
  Workload workload_;
  std::int64_t steps_;
  Cache cache_;
  std::vector<float> logits_;
  std::mt19937 random_;  // NOLINT(cert-*): the same tokens in each run.
};

std::vector<Workload> workloads_within(std::int64_t context) {
  const std::int64_t depth = std::clamp<std::int64_t>(context - kDecodedTokens, 0, kLongDepth);
  return {{"prompt", 1, std::min(kPromptTokens, context)},
          {"decode"},
          {"decode_long", 1, 1, depth},
          {"decode_batch", kBatch}};
}

}  // namespace

std::vector<Speed> measure_speeds(const Network& network, int rounds) {
  std::vector<SpeedMeter> meters;
  std::vector<Speed> speeds;
  for (const Workload& workload : workloads_within(network.context())) {
    speeds.push_back(meters.emplace_back(network, workload).without_times());
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t at = 0; at < meters.size(); ++at) {
      speeds[at].rounds.push_back(meters[at].time_round());
    }
  }
  for (Speed& speed : speeds) {
    std::vector<double> sorted = speed.rounds;
    std::ranges::sort(sorted);
    speed.tokens_per_second = sorted[sorted.size() / 2];
  }
  return speeds;
}

}  // namespace dojo::language

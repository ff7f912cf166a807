// How busy ranks stay, with one on each of many hosts. The coordinator and its store are the real
// ones, and the time that they take is measured. The ranks are events on a clock, which cost what a
// real search of the model costs on this machine.
//
// usage: cluster_simulation MODEL.onnx, with an empty $DOJO_CACHE
#include <queue>

#include "driver/build/pipeline.h"
#include "driver/cluster/coordinator.h"
#include "driver/tune/tune.h"
#include "support/files.h"
#include "support/version.h"

namespace dojo::cluster {
namespace {

/// Each way: the relays nap for up to 1 and 2 ms, and a network adds little.
constexpr double kLatency = 0.004;
constexpr int kBatch = 6;

struct Costs {
  Survey survey;
  double seconds_before = 0;
  double seconds_per_candidate = 0;
  /// Real ones, so that messages and rows have their real sizes.
  std::vector<Measurement> samples;
};

Costs measure_costs(const Source& source) {
  const BuildOptions options = build_options({});
  const SearchOptions searching{.budget = 40};
  const Stopwatch surveying;
  Costs costs{survey(source, options, searching.budget)};
  costs.seconds_before = surveying.seconds();
  const search::Report report = tune(source, options, searching, Progress::OnTerminal).report;
  for (const char* phase : {"propose", "compile", "time", "confirm"}) {
    costs.seconds_per_candidate += report.phases.at(phase) / static_cast<double>(report.timed);
  }
  costs.samples = Store().history(costs.survey.workloads.front().task, SIZE_MAX);
  return costs;
}

struct Event {
  double time = 0;
  std::size_t order = 0;
  int rank = 0;
  Request request;
  bool operator<(const Event& other) const {
    return std::pair(time, order) > std::pair(other.time, other.order);
  }
};

class Simulation {
 public:
  Simulation(const Costs& costs, int ranks, double seconds)
      : costs_(costs),
        coordinator_(costs.survey.workloads, {ranks, seconds}, store_),
        ends_(ranks) {
    for (int rank = 0; rank < ranks; ++rank) {
      const std::string host = std::to_string(rank);
      send(rank, 0, Hello{source_fingerprint(), host, host, 2, {"simulated", "host", "cc"}});
    }
    while (!events_.empty()) {
      serve_next();
    }
  }

  double elapsed = 0;
  double coordinating = 0;
  double searching = 0;
  std::int64_t results = 0;

 private:
  void send(int rank, double time, Request request) {
    events_.push({time + kLatency, sent_++, rank, std::move(request)});
  }

  void serve_next() {
    const Packet packet{events_.top().rank, encode(events_.top().request)};
    elapsed = std::max(elapsed, events_.top().time);
    events_.pop();
    const Stopwatch stopwatch;
    const std::vector<Packet> replies = coordinator_.receive(packet, elapsed);
    const double answered = elapsed + stopwatch.seconds();
    coordinator_.save_if_due(answered);
    const double taken = stopwatch.seconds();
    elapsed += taken;
    coordinating += taken;
    for (const Packet& reply : replies) {
      hear(reply.rank, decode_reply(reply.bytes), answered + kLatency);
    }
  }

  void hear(int rank, const Reply& reply, double time) {
    if (std::holds_alternative<Dismissal>(reply)) return;
    const auto* assignment = std::get_if<Assignment>(&reply);
    if (assignment != nullptr) ends_[rank] = time + assignment->seconds;
    // No two ranks keep in step.
    const double pace = 0.5 + (static_cast<double>(sent_ * 7919 % 1000) / 1000);
    const double done =
        std::min(time + (pace * kBatch * costs_.seconds_per_candidate), ends_[rank]);
    searching += std::max(done - time, 0.0);
    if (done == ends_[rank]) {
      send(rank, std::max(done, time), Ready{});
      return;
    }
    Claim next;
    for (int number = 0; number < kBatch; ++number) {
      Measurement result = costs_.samples[results % costs_.samples.size()];
      result.program = fmt::format("{:032x}", results++);
      if (number == 0) send(rank, done, Vote{costs_.samples[results % costs_.samples.size()]});
      send(rank, done, Result{result});
      next.programs.push_back(fmt::format("{:031x}c", results));
    }
    send(rank, done, next);
  }

  const Costs& costs_;
  TemporaryDirectory directory_;
  Store store_{directory_.path() / "store.sqlite"};
  Coordinator coordinator_;
  std::priority_queue<Event> events_;
  std::vector<double> ends_;
  std::size_t sent_ = 0;
};

void simulate(const Source& source) {
  const Costs costs = measure_costs(source);
  const double alone = costs.seconds_before + costs.survey.build_seconds;
  fmt::print("A candidate takes {:.2f} s. Rank 0 works alone for {:.1f} s.\n\n",
             costs.seconds_per_candidate, alone);
  constexpr double kWholeJob = 300;
  const Simulation job(costs, 64, kWholeJob - alone);
  fmt::print("64 ranks, a whole job of {} s: busy {:.1f}% of the time\n\n", kWholeJob,
             100 * job.searching / (64 * (job.elapsed + alone)));
  fmt::print("Ranks  Ranks busy  Coordinator busy  Results a second\n");
  for (const int ranks : {16, 64, 256, 512, 1024, 2048, 4096}) {
    const Simulation run(costs, ranks, 20);
    fmt::print("{:5}  {:9.1f}%  {:15.1f}%  {:16.0f}\n", ranks,
               100 * run.searching / (ranks * run.elapsed), 100 * run.coordinating / run.elapsed,
               static_cast<double>(run.results) / run.elapsed);
  }
}

}  // namespace
}  // namespace dojo::cluster

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  dojo::cluster::simulate(dojo::read_source(argv[1]));
}

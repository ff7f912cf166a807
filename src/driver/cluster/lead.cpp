#include "driver/cluster/lead.h"

#include <thread>

#include "driver/build/pipeline.h"
#include "driver/cluster/follow.h"
#include "driver/tune/progress.h"

namespace dojo::cluster {
namespace {

/// Rank 0's own search, on a thread of its own, so that the coordinator always answers at once.
class OwnSearch {
 public:
  OwnSearch(const Options& options, const std::function<bool()>& is_interrupted) {
    auto [ours, theirs] = make_socket_pair();
    channel_ = Channel(std::move(ours));
    thread_ =
        std::jthread([options, is_interrupted, channel = Channel(std::move(theirs))]() mutable {
          try {
            follow(channel, options, {}, is_interrupted);
          } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
            // The coordinator takes the closed channel for the loss of a rank.
          }
          channel.close();
        });
  }

  Channel& channel() { return channel_; }

 private:
  std::jthread thread_;
  /// It closes first, which ends the thread.
  Channel channel_{Descriptor()};
};

/// Carries packets between the coordinator and the ranks.
class Switchboard {
 public:
  Switchboard(Channel& own, Channel& others) : own_(own), others_(others) {}

  /// Until every rank is dismissed, or `goes_on` says no.
  void serve(Coordinator& coordinator, const Stopwatch& clock,
             const std::function<bool()>& goes_on) {
    constexpr double kNap = 0.1;
    while (!coordinator.is_done() && goes_on()) {
      Channel::wait_for_any({&own_, &others_}, kNap);
      for (Channel* channel : {&own_, &others_}) {
        while (const std::optional<Packet> packet = channel->receive()) {
          deliver(coordinator.receive(*packet, clock.seconds()));
          coordinator.save_if_due(clock.seconds());
        }
      }
      if (own_.is_closed()) deliver(coordinator.lose(0, clock.seconds()));
      coordinator.save_if_due(clock.seconds());
      if (!others_.is_closed()) continue;
      coordinator.save();
      fail("the MPI job has ended; what was measured is in the store");
    }
    coordinator.save();
  }

 private:
  void deliver(const std::vector<Packet>& packets) {
    for (const Packet& packet : packets) {
      (packet.rank == 0 ? own_ : others_).send(packet);
    }
  }

  Channel& own_;
  Channel& others_;
};

Survey survey_for_ranks(const Source& source, const BuildOptions& options,
                        const SearchOptions& searching) {
  check_search_options(searching);
  if (options.targets.variants.size() > 1)
    fail("ranks tune one target at a time, not {}", options.targets.list);
  Survey surveyed = survey(source, options, searching.budget);
  if (surveyed.built) return surveyed;
  // The last build comes after the ranks have finished, so its time must be known.
  const Stopwatch building;
  build(source, options);
  surveyed.build_seconds = building.seconds();
  return surveyed;
}

Terms terms_for(const World& world, const Options& options, const Order& order,
                const Survey& survey) {
  return {world.size(), options.budget - survey.build_seconds, options.seed,
          options.measurements > 0 ? options.measurements : SIZE_MAX, order};
}

}  // namespace

JointTuning lead(World& world, const Options& options, const Order& order,
                 const std::function<Source()>& prepare,
                 const std::function<bool()>& is_interrupted) {
  constexpr double kGraceSeconds = 120;
  const Stopwatch clock;
  OwnSearch own(options, is_interrupted);
  Switchboard switchboard(own.channel(), world.channel());
  Store store;
  Source source;
  BuildOptions resolved;
  Survey survey;
  try {
    source = prepare();
    resolved = build_options(options);
    survey = survey_for_ranks(source, resolved, search_options(options));
  } catch (const std::exception&) {
    Coordinator with_no_work({}, {world.size()}, store);
    switchboard.serve(with_no_work, clock, [] { return true; });
    world.leave();
    throw;
  }

  const store::Platform platform =
      store::platform_of(task_for({}, {}, {}, resolved.targets.picked()));
  Coordinator coordinator(survey.workloads, terms_for(world, options, order, survey), store);
  const auto report_now = [&] {
    search::Report report = coordinator.report(platform);
    report.seconds = clock.seconds();
    return report;
  };
  std::optional<ProgressLine> line(std::in_place, survey.name, options.budget, false);
  switchboard.serve(coordinator, clock, [&] {
    if (is_interrupted()) coordinator.end_early();
    if (line->is_due(clock.seconds())) line->show(report_now());
    return clock.seconds() < options.budget + kGraceSeconds;
  });
  line.reset();
  if (coordinator.is_done()) world.leave();
  if (!coordinator.fault().empty()) throw Error(coordinator.fault());

  const Stopwatch building;
  Tuning tuning{build(source, resolved), report_now(), survey.sizes};
  search::Report& report = tuning.report;
  report.phases["build"] = building.seconds();
  if (is_interrupted()) report.ending = search::Ending::Interrupted;
  if (!coordinator.is_done())
    report.warnings.emplace_back("a rank hung, so the job will be aborted");
  std::ranges::copy(store.take_warnings(), std::back_inserter(report.warnings));
  add_search_warnings(tuning, options.typical, options.budget);
  return {std::move(tuning), coordinator.accounts()};
}

}  // namespace dojo::cluster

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
    thread_ = std::jthread([&, channel = Channel(std::move(theirs))]() mutable {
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

Survey survey_any(const Source& source, const Options& options) {
  check_search_options(options);
  if (variants_of(options).size() > 1)
    fail("ranks tune one target at a time, not {}", options.target);
  if (is_model(source, options)) return survey_model(source, options);
  const Workload workload = workload_of_kernel(source, options);
  const Stopwatch building;
  Build built = build(source, options);
  return {std::move(built), {workload}, building.seconds()};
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
  Survey survey;
  try {
    source = prepare();
    survey = survey_any(source, options);
  } catch (const std::exception&) {
    Coordinator with_no_work({}, {world.size()}, store);
    switchboard.serve(with_no_work, clock, [] { return true; });
    world.leave();
    throw;
  }

  const store::Platform platform = store::platform_of(task_for({}, {}, {}, options));
  Coordinator coordinator(survey.workloads, terms_for(world, options, order, survey), store);
  const auto report_now = [&] {
    search::Report report = coordinator.report(platform);
    report.seconds = clock.seconds();
    return report;
  };
  std::optional<ProgressLine> line(std::in_place, survey.built.name, options.budget, false);
  switchboard.serve(coordinator, clock, [&] {
    if (is_interrupted()) coordinator.end_early();
    if (line->is_due(clock.seconds())) line->show(report_now());
    return clock.seconds() < options.budget + kGraceSeconds;
  });
  line.reset();
  if (coordinator.is_done()) world.leave();
  if (!coordinator.fault().empty()) throw Error(coordinator.fault());

  const Stopwatch building;
  Tuning tuning{build(source, options), report_now()};
  tuning.sizes = survey.built.model ? survey.built.entry().typical : survey.workloads.front().sizes;
  search::Report& report = tuning.report;
  report.phases["build"] = building.seconds();
  if (is_interrupted()) report.ending = search::Ending::Interrupted;
  if (!coordinator.is_done())
    report.warnings.emplace_back("a rank hung, so the job will be aborted");
  std::ranges::copy(store.take_warnings(), std::back_inserter(report.warnings));
  add_search_warnings(tuning, options);
  return {std::move(tuning), coordinator.accounts()};
}

}  // namespace dojo::cluster

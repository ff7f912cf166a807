// Times the programs of one kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/ir/program.h"
#include "core/target/target.h"

namespace dojo {

namespace worker {
class Worker;
}

/// What stays the same throughout a game.
struct GameSetup {
  /// With its sizes fixed and no move played.
  Program source;
  Target target;
  /// What the expert is told of the open sizes.
  Sizes typical;
  /// A value for every open size, at which programs are timed.
  Sizes timed_sizes;
  std::uint64_t seed = 0;
  /// Called often during long work, which it may end by throwing. The game is then as it was.
  std::function<void()> poll = [] {};
};

/// Says why a program has no time: it is too large to compile, too slow to wait for, or wrong.
class Untimed : public Error {
 public:
  using Error::Error;
};

/// A program counts as faster if it takes at most this share of the time. More may be noise.
inline constexpr double kClearlyFaster = 0.95;

/// Compiles, checks and times in a worker, so no program can crash or hang this one.
class Referee {
 public:
  explicit Referee(GameSetup setup) : setup_(std::move(setup)) {}

  const GameSetup& setup() const { return setup_; }
  /// The shortest time seen for one call, with array statements opened. Throws Untimed. Each
  /// program is measured once, and always gets the same answer.
  double seconds(const Program& program);
  /// The same, but infinity in place of Untimed.
  double seconds_or_never(const Program& program);
  /// How many programs have been measured.
  std::size_t measured() const { return outcomes_.size(); }

 private:
  struct Outcome {
    double seconds = 0;
    std::string fault;
  };

  Outcome measure(const Program& opened);
  void prepare();

  GameSetup setup_;
  std::shared_ptr<worker::Worker> worker_;
  /// By the hash of the opened program's text.
  std::map<std::string, Outcome> outcomes_;
  double patience_seconds_ = 0;
};

}  // namespace dojo

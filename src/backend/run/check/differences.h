// How one output of a library differs from the plain program's, and whether rounding explains it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/run/plain/program.h"
#include "support/array.h"

namespace dojo::check {

/// What the comparison of an output has shown, from the least to the most.
enum class Coverage : std::uint8_t {
  None,      ///< Its values overflowed, vanished or were NaN.
  Chaotic,   ///< Rounding moves them too far for a fault to show.
  Trivial,   ///< They agree, but nearly all are 0, NaN or as they were.
  Compared,  ///< They agree, and show what the statements did.
};

class Differences {
 public:
  /// `before` is what an array that is updated held at first. `run` is what made `expected`.
  Differences(std::string name, Array actual, Array expected, const std::optional<Array>& before,
              const plain::RunResult& run);

  /// The elements that differ by more than the noise so far explains.
  std::int64_t suspects() const { return std::ssize(suspects_); }
  /// Takes in the same output of a run with noise.
  void observe(const Array& disturbed);
  /// Takes in that of a run with as much noise as a small fault makes. A result that cancels to
  /// rounding errors agrees in no digit, yet would show a fault. A chaotic one moves no further.
  void observe_shaken(const Array& shaken);
  /// Says how the worst suspect differs, unless they are few enough to be chance.
  std::optional<std::string> fault() const;

  std::int64_t close() const { return close_; }
  Coverage coverage() const;

 private:
  /// The two farthest that noise has moved an element, and how often it has halved it.
  struct Movement {
    double farthest = 0;
    double second = 0;
    int shrinkings = 0;
  };

  double gap(const Array& other, std::int64_t position) const;
  /// What any right library may be off by, with no look at the program's sensitivity.
  double allowance(std::int64_t position) const;
  double tolerance(std::int64_t position) const;
  void excuse_chaos(const Array& shaken);
  void classify(std::int64_t position, const std::optional<Array>& before);

  std::string name_;
  Array actual_;
  Array expected_;
  bool left_its_domain_;
  bool overflowed_;
  bool underflowed_;
  /// The median size of the values, by which those near 0 are judged.
  double scale_ = 0;
  std::vector<std::int64_t> suspects_;
  std::vector<Movement> movements_;
  int observations_ = 0;
  /// The elements that do not agree within 1%; the number that do; and of those, the number that
  /// are neither 0 nor as they were.
  std::vector<std::int64_t> loose_;
  std::int64_t close_ = 0;
  std::int64_t telling_ = 0;
};

}  // namespace dojo::check

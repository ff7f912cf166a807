// One set of inputs with a sample of the right outputs, made once to try many libraries on.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/run/check/guarded.h"
#include "backend/run/child.h"
#include "backend/run/library.h"
#include "core/interpreter/reference/estimate.h"

namespace dojo {

/// Nothing writes to it once it is made, so forked children share its pages.
class Fixture {
 public:
  /// The reference stops after roughly `seconds`.
  Fixture(Program source, const Sizes& sizes, std::uint64_t seed, double seconds);

  /// Of the parameters and results.
  std::size_t bytes() const { return bytes_; }

 private:
  friend class TestBench;

  struct Expected {
    std::int64_t position = 0;
    reference::Estimate estimate;
  };

  Program source_;
  /// The results have a shape but no memory.
  Arguments arguments_;
  std::map<std::string, std::vector<Expected>> expected_;
  std::size_t bytes_ = 0;
};

/// Outputs and a workspace in which libraries run on a fixture, one after another. It belongs in a
/// child process, since a library that writes to an input or past an array crashes there.
class TestBench {
 public:
  TestBench(const Fixture& fixture, const Watch& watch);

  struct Verdict {
    std::optional<std::string> fault;
    /// Of the one cold call.
    double seconds = 0;
  };

  /// Says whether a library is wrong. The first that is tried must be a trusted one: it shows
  /// which outputs are finite throughout.
  Verdict verify(const Library& library);
  /// Seconds for one call of a library that has been verified, as the mean of `calls`.
  double time(const Library& library, std::int64_t calls);
  std::size_t workspace_bytes(const Library& library) const;

 private:
  int watched(const std::function<int()>& calls) const;
  int call(const Library& library) const;
  void restore_updated() const;
  Verdict call_poisoned(const Library& library, bool again);
  std::optional<std::string> find_gap(const Library& library);
  std::optional<std::string> find_mismatch() const;

  const Fixture& fixture_;
  const Watch& watch_;
  std::map<std::string, check::GuardedArray> outputs_;
  std::vector<std::pair<std::string, Array>> arrays_;
  std::vector<void*> pointers_;
  std::vector<std::int64_t> sizes_;
  /// Each array that a call updates, with its first values.
  std::vector<std::pair<Array, Array>> updated_;
  std::map<std::string, bool> is_finite_;
  Array workspace_{Type::U8, {0}};
};

}  // namespace dojo

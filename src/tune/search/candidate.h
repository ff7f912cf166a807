// What the parts of a search hand to one another.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backend/run/executor.h"
#include "tune/store/store.h"

namespace dojo::search {

struct Problem {
  /// With its sizes fixed and no move played.
  Program program;
  Target target;
  /// What the expert is told.
  Sizes typical;
  /// Where candidates are timed: a value for every open size.
  Sizes sizes;
  std::uint64_t seed = 0;
  /// In use, the prepared constants leave the caches between calls, as a large model's do.
  bool has_cold_constants = false;
  Executor executor;
};

/// The logarithm of a time over the expert's, so that a gain is negative and gains add up.
inline double loss_of(const Measurement& record) {
  return std::log(record.seconds / record.expert_seconds);
}

struct Candidate {
  Measurement record;
  Program program;
  /// Those that the expert met under the record's choices.
  std::vector<Decision> decisions;
  /// By the cost model; 0 if it cannot say.
  double cycles = 0;
  /// Empty until it is compiled.
  std::string binary;
  double compile_seconds = 0;

  bool has_fault() const { return record.fate != Fate::Timed; }
  bool is_timed() const { return !has_fault() && record.seconds > 0; }
  double loss() const { return loss_of(record); }
  void reject(Fate fate, std::string fault) {
    record.fate = fate;
    record.fault = std::move(fault);
    record.seconds = 0;
  }
};

using CandidatePtr = std::shared_ptr<Candidate>;
using Batch = std::vector<CandidatePtr>;

/// Asked often, on the search's own thread, whether to give up what is in hand.
using Stop = std::function<bool()>;

}  // namespace dojo::search

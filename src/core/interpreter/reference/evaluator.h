#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/interpreter/reference/plan.h"
#include "core/interpreter/reference/store.h"

namespace dojo::reference {

/// The program itself fails on these inputs: it reads out of bounds, or what it never wrote.
struct UnsuitableInputs : std::exception {};

struct OutOfBudget : std::exception {};

/// Work is counted, in rough nanoseconds, rather than timed, so that a check is repeatable.
struct Budget {
  std::int64_t limit = 0;
  std::int64_t used = 0;

  bool is_spent() const { return used > limit; }
  void charge(std::int64_t work) {
    used += work;
    if (is_spent()) throw OutOfBudget();
  }
};

/// Which elements a run holds: `variable` starts at its value in the frame and grows by `step`.
struct Lanes {
  int count = 1;
  int variable = kNoVariable;
  std::int64_t step = 1;
  /// If given, only lanes whose integer is not 0 count. At least one does.
  const Run* mask = nullptr;

  bool is_active(int lane) const { return mask == nullptr || mask->integer[lane] != 0; }
};

/// The position of a lane that reads nothing.
constexpr std::int64_t kNowhere = -1;

/// Computes values for a run of lanes, and deferred statements as their elements are read.
class Evaluator {
 public:
  /// A run on loan for as long as this lives. Runs are too large for a deep stack.
  class Scratch {
   public:
    explicit Scratch(Evaluator& evaluator);
    ~Scratch() { --evaluator_.borrowed_; }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    Run& operator*() const { return *run_; }
    Run* operator->() const { return run_; }

   private:
    Evaluator& evaluator_;
    Run* run_;
  };

  void evaluate(const Node& node, Frame& frame, const Lanes& lanes, Run& out);
  Estimate evaluate(const Node& node, Frame& frame);
  /// An assignment's value as its target would hold it.
  void evaluate_stored(const Step& step, Type stored, Frame& frame, const Lanes& lanes, Run& out);
  /// The flat positions of a Load's elements, each with the error that its subscripts give it.
  void locate(const Node& load, Frame& frame, const Lanes& lanes, Run& out);
  /// Reads the elements at `positions.integer`.
  void fetch(Store& store, const Run& positions, int count, Run& out);

  /// Visits every point of the spans, the last of which goes into the lanes. Stops and returns
  /// false at a bound that is in doubt.
  bool for_each_run(std::span<const Span> spans, Frame& frame,
                    const std::function<void(const Lanes&)>& visit);

  Budget budget;
  /// Some subscript or bound was in doubt, so a right library may find it out of bounds.
  bool met_doubt = false;

 private:
  /// Lanes of a Load that are evenly spaced and all in bounds.
  struct Line {
    std::int64_t first = 0;
    std::int64_t stride = 0;
  };

  static std::optional<Line> line_of(const Node& load, const Frame& frame, const Lanes& lanes);
  void load(const Node& node, Frame& frame, const Lanes& lanes, Run& out);
  void cast(Type from, Type to, int count, Run& values);
  void select(const Node& node, Frame& frame, const Lanes& lanes, Run& out);
  void operate(const Node& node, Frame& frame, const Lanes& lanes, Run& out);

  // In reduce.cpp.
  void reduce(const Node& node, Frame& frame, const Lanes& lanes, Run& out);
  bool suits_lanes(const Node& reduction, Frame& frame, const Lanes& lanes);
  void reduce_in_lanes(const Node& node, Frame& frame, const Lanes& lanes, Run& out);
  Estimate reduce_one(const Node& node, Frame& frame);
  Estimate find_best(const Node& node, Frame& frame);

  // In deferred.cpp.
  void compute_missing(Store& store, Run& missing, int count, Run& out);
  void compute_ahead(Store& store, std::int64_t position);
  bool compute_line(Store& store, std::int64_t first, std::size_t axis, Lanes lanes, Run& written,
                    Run& out);
  bool keep_within(const Span& span, Frame& frame, const Lanes& lanes, Run& written);

  std::vector<std::unique_ptr<Run>> runs_;
  std::size_t borrowed_ = 0;
};

}  // namespace dojo::reference

// What a program's outputs should be, and how far a right library may stray from that.
//
// The program is evaluated in f64, with a bound on the error of each value. Array statements are
// put off until their elements are read, so a sample of a large output costs only what it needs.
// Everything else runs in order until the budget is spent; what is left over makes the elements
// that it may write unknown.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/interpreter/arguments.h"
#include "core/interpreter/reference/evaluator.h"
#include "core/interpreter/reference/footprint.h"
#include "core/ir/program.h"

namespace dojo::reference {

/// Evenly spaced elements of an array, at most kLanes of them.
struct Segment {
  std::int64_t first = 0;
  std::int64_t stride = 1;
  int count = 1;

  std::int64_t position(int lane) const { return first + (lane * stride); }
};

/// The constructor and read() throw UnsuitableInputs if the program fails.
class Reference {
 public:
  enum class Mode : std::uint8_t { OnDemand, Whole };

  /// The arguments must not change while this lives, and their floats must not be NaN. Their
  /// results are not used. `budget` bounds the work of the statements that run in order.
  Reference(const Program& program, const Arguments& arguments, std::int64_t budget,
            Mode mode = Mode::OnDemand);
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;

  /// The final values of some elements. Returns false if they take more work than `budget`.
  bool read(const std::string& buffer, const Segment& segment, std::int64_t budget, Run& out);

  std::int64_t work() const { return evaluator_.budget.used; }
  /// Some statements were passed over for want of budget.
  bool was_cut_short() const { return cut_short_; }
  /// In Mode::Whole: no right library can find a subscript out of bounds.
  bool stays_in_bounds() const { return !evaluator_.met_doubt; }

 private:
  /// A value on its way to an element; the position's error is the doubt in the subscripts.
  struct Write {
    Estimate position;
    Estimate value;
  };

  void run(const std::vector<Step>& steps);
  void declare(const Step& step);
  void run_assign(const Step& step);
  void run_loop(const Step& step);
  void run_while(const Step& step);
  void run_if(const Step& step);
  bool defer(const Step& step);
  bool assign_now(const Step& step);
  void write(const Step& step, Store& store, const Write& write);
  Estimate element(Store& store, std::int64_t position);
  Store& writable(int buffer);

  Box current_variables() const;
  /// Makes unknown whatever the steps may write.
  void pass_over(std::span<const Step> steps, Box variables);

  Plan plan_;
  Mode mode_;
  Frame frame_;
  Evaluator evaluator_;
  int loop_depth_ = 0;
  bool cut_short_ = false;
};

}  // namespace dojo::reference

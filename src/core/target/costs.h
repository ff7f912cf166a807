#pragma once

namespace dojo {

/// What a core takes, in cycles unless said. The expert and the search's cost model both read it.
struct CoreCosts {
  double store = 1;
  double float_latency = 4;
  double loop_step = 0.5;
  double loop_exit = 3;
  /// Of reducing a vector to one number.
  double joining_lanes = 8;
  /// Of turning one vector of a square in registers.
  double transposed_vector = 3;
  /// These three are in loads.
  double broadcast = 1.5;
  double strided_lane = 1.5;
  double gathered_lane = 4;
  /// The share of the shorter of loading and arithmetic that the longer does not hide.
  double imperfect_overlap = 0.15;
};

}  // namespace dojo

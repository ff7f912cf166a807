#pragma once

namespace dojo {

/// What a processor takes, in cycles unless said. The expert, the search's cost model and lowering
/// all read it.
struct Costs {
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
  /// Of a cache line that comes from L2, from L3 and from memory.
  double l2_line = 1.25;
  double l3_line = 2.5;
  double memory_line = 5.5;
  /// Of waking and joining threads.
  double waking_threads = 4096;

  /// Only the search's cost model reads the next six.
  /// Of starting on a row in L3 and in memory, with several under way at once.
  double l3_row = 6;
  double memory_row = 30;
  /// In lines read: one that is written is first read, and later written back.
  double written_line = 1.6;
  /// The share of the shorter of computing and fetching that the longer does not hide.
  double unhidden_fetch = 0.3;
  /// Of a test or an address.
  double control = 0.25;
  /// In instructions. A chain of fewer overlaps with the next chain.
  double look_ahead = 200;

  /// Of a GPU's multiprocessor, by its makers' figures.
  double products_per_cycle = 128;
  double shared_bytes_per_cycle = 384;
  double cache_bytes_per_cycle = 32;
  double memory_latency = 600;
};

}  // namespace dojo

// Tasks and measurements for the store's tests.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/ir/fingerprint.h"
#include "frontend/notation/read.h"
#include "support/files.h"
#include "tune/expert/expert.h"
#include "tune/store/store.h"

namespace dojo {

constexpr const char* kMatmul =
    "kernel matmul(a: f32[M, K], b: f32[K, N]) -> c: f32[M, N]:\n"
    "    c[i, j] = sum[k](a[i, k] * b[k, j])\n";
/// The same, with its names swapped about.
constexpr const char* kRenamedMatmul =
    "# A comment.\n"
    "kernel product(c: f32[N, M],\n"
    "               a: f32[M, K]) -> b: f32[N, K]:\n"
    "  b[k, i] = sum[j](c[k, j] * a[j, i])\n";

/// It does not depend on the machine that runs the test.
inline Task task_for(const std::string& text, const Sizes& fixed = {}, const Sizes& typical = {}) {
  Task task{read_program(text), fixed, typical, target_named("avx2"), "gcc 12.2.0", "A processor"};
  task.target.threads = 2;
  return task;
}

inline Schedule moves(const std::vector<std::string>& lines) {
  Schedule schedule;
  for (const std::string& line : lines) {
    schedule.push_back(parse_move(line));
  }
  return schedule;
}

/// A candidate for kMatmul, with tiles of `size`.
inline Measurement tiled(int size, double seconds = 1) {
  return {.choices = {{"rows c.i", std::to_string(size)}},
          .schedule = moves({"open c", "split c.i " + std::to_string(size)}),
          .extra_moves = 1,
          .program = "tiles of " + std::to_string(size),
          .seconds = seconds,
          .expert_seconds = 2};
}

class StoreFixture : public testing::Test {
 protected:
  TemporaryDirectory directory_;
  std::filesystem::path file_ = directory_.path() / "store.sqlite";
  Store store_{file_};
  Task task_ = task_for(kMatmul);
};

}  // namespace dojo

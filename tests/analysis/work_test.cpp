#include "core/analysis/work.h"

#include <gtest/gtest.h>

#include "frontend/notation/read.h"

namespace dojo {
namespace {

const char* const kMatmul =
    "kernel k(a: f64[M, K], b: f64[K, N]) -> c: f64[M, N]:\n"
    "    c[i, j] = sum[r](a[i, r] * b[r, j])\n";

TEST(Work, OfAMatmul) {
  const Work work = count_work(read_program(kMatmul), {{"M", 100}, {"K", 20}, {"N", 30}});
  EXPECT_EQ(work.operations, 2 * 100 * 20 * 30);
  EXPECT_EQ(work.type, Type::F64);
  EXPECT_EQ(work.bytes_read, 8 * ((100 * 20) + (20 * 30)));
  EXPECT_EQ(work.bytes_written, 8 * 100 * 30);
}

TEST(Work, CountsARepeatedTermOnce) {
  const Program program = read_program(
      "kernel k(p: f32[N], q: f32[N]) -> y: f32:\n    y = sum[i]((p[i] - q[i]) * (p[i] - q[i]))\n");
  EXPECT_EQ(count_work(program, {{"N", 10}}).operations, 30);
}

TEST(Work, IsNoneForAnEmptyResult) {
  const Work work = count_work(read_program(kMatmul), {{"M", 0}, {"K", 20}, {"N", 30}});
  EXPECT_EQ(work.operations + work.bytes_read + work.bytes_written, 0);
}

TEST(Work, OfATriangleIsHalfThatOfASquare) {
  for (const std::string sum : {"sum[j in 0..i](x[i, j])", "sum[j](x[i, j] if j < i else 0)"}) {
    const Program program = read_program("kernel k(x: f32[N, N]) -> y: f32[N]:\n    y[i] = " + sum);
    EXPECT_NEAR(count_work(program, {{"N", 1000}}).bytes_read, 2e6, 1e5) << sum;
  }
}

TEST(Work, OfAGatherCountsOnlyTheRowsRead) {
  const Program program = read_program(
      "kernel k(table: f16[V, 8], at: i32[N]) -> y: f32[N, 8]:\n    y[i, j] = table[at[i], j]\n");
  const Work work = count_work(program, {{"V", 100'000}, {"N", 10}});
  EXPECT_EQ(work.bytes_read, (2 * 10 * 8) + (4 * 10));
  EXPECT_EQ(work.operations, 0);
}

}  // namespace
}  // namespace dojo

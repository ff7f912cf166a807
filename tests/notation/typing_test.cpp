#include <gtest/gtest.h>

#include "reading.h"

namespace dojo {
namespace {

const std::string kEveryType =
    "kernel f(x: f32, d: f64, h: f16, n: i32, u: u32, l: i64, c: u8, b: bool, v: f32[N]):\n  ";

Expr value_of(const std::string& statements) {
  return elaborated(kEveryType + statements).body.back().as<Assign>()->value;
}

TEST(Typing, Promotion) {
  const std::vector<std::pair<std::string, Type>> cases{
      {"x * 2", Type::F32},
      {"x / sqrt(N)", Type::F32},
      {"h + h", Type::F32},
      {"x + d", Type::F64},
      {"x * n", Type::F64},
      {"x * (N < 3)", Type::F32},
      {"n + 1", Type::I32},
      {"n * N", Type::I32},
      {"n * 0.5", Type::F64},
      {"n / 2", Type::F64},
      {"n // 2", Type::I32},
      {"n + u", Type::I64},
      {"u & ~7", Type::U32},
      {"n + l", Type::I64},
      {"c + c", Type::I32},
      {"b + b", Type::I32},
      {"b & (x > 0)", Type::Bool},
      {"~b", Type::Bool},
      {"not n", Type::Bool},
      {"N", Type::I64},
      {"N / 2", Type::F64},
      {"1.0", Type::F64},
      {"exp(n)", Type::F64},
      {"floor(n)", Type::I32},
      {"isnan(n)", Type::Bool},
      {"i8(x)", Type::I32},
      {"x * f64(2)", Type::F64},
      {"n + i64(1)", Type::I64},
      {"x if b else 0", Type::F32},
      {"b if b else False", Type::Bool},
      {"sum[j](v[j] > 0)", Type::I32},
      {"argmax[j](v[j])", Type::I64},
      {"n + argmin[j in 0..N](j)", Type::I64},
      {"x * sum[j in 0..N](j)", Type::F32},
      {"x * (1.0 if b else 0.0)", Type::F32},
  };
  for (const auto& [text, type] : cases) {
    EXPECT_EQ(type_name(value_of("t = " + text).type()), type_name(type)) << text;
  }
}

TEST(Typing, EachTextMeansTheExplicitOneBesideIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"-x ** 2", "-(x ** f32(2))"},
      {"x ** x ** -x", "x ** (x ** (-x))"},
      {"n - n - n * n % n", "(n - n) - ((n * n) % n)"},
      {"n | n ^ n & n << n + n", "n | (n ^ (n & (n << (n + n))))"},
      {"not n < 1 and b or b", "((not (n < 1)) and b) or b"},
      {"0 <= n < l", "0 <= n and i64(n) < l"},
      {"x if b else d if b else 1", "f64(x) if b else (d if b else 1.0)"},
      {"max(x, 0, h)", "max(max(x, f32(0)), h)"},
      {"x * (1 / 3)", "x * f32(0.3333333333333333)"},
      {"x / sqrt(N)", "x / f32(sqrt(f64(N)))"},
      {"x * (1 if b else 0)", "x * (f32(1) if b else f32(0))"},
      {"u > -1", "i64(u) > -1"},
      {"n * 4294967297", "n * 1"},
      {"-2 ** 2", "-4"},
      {"10 ** -2", "0.01"},
      {"-7 // 2 + -7 % 2 + 1 // 0", "-3"},
      {"round(2.5) + round(3.5)", "6.0"},
      {"max(1, nan)", "nan"},
      {"min(nan, 1)", "nan"},
      {"i32(-1e30) + i32(nan)", "i32(-2147483648) + i32(0)"},
      {"0x1F + 0b11 + 0o7 + 1_000 + (1 << 4)", "1057"},
      {"1. + .5 + 1E+1", "11.5"},
  };
  for (const auto& [text, meaning] : cases) {
    EXPECT_TRUE(value_of("t = " + text) == value_of("t = " + meaning))
        << text << " is " << to_text(value_of("t = " + text));
  }
}

TEST(Typing, AssignmentConverts) {
  EXPECT_EQ(to_text(value_of("t: f32 = 0.1")), "f32(0.1)");
  EXPECT_EQ(to_text(value_of("t: f16 = d")), "f32(d)");
  EXPECT_EQ(to_text(value_of("t: i8 = l")), "i32(l)");
  EXPECT_EQ(to_text(value_of("t: f64 = n")), "f64(n)");
  EXPECT_EQ(to_text(value_of("t = x; t -= d")), "-f32(d)");
  EXPECT_EQ(to_text(value_of("t = x; t /= 2")), "t / 2");
}

}  // namespace
}  // namespace dojo

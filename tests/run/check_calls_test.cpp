// Faults of memory and of control, and those that show only at some sizes.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <set>

#include "backend/run/check.h"
#include "backend/run/check/sampler.h"
#include "backend/run/check/sizes.h"
#include "frontend/notation/read.h"
#include "run/checking.h"

namespace dojo {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

const char* const kDouble = "kernel f(x: f32[N]) -> y: f32[N]:\n  y[i] = 2 * x[i]\n";

struct Call {
  float* x;
  float* y;
  std::int64_t n;
  void* workspace;

  void run(std::int64_t begin, std::int64_t end) const {
    for (std::int64_t i = begin; i < end; ++i) {
      y[i] = 2 * x[i];
    }
  }
};

Candidate doubler(const std::function<void(const Call&)>& body) {
  const auto call = [body](const Arguments& arguments, void* workspace) {
    const Array& x = arguments.arrays.at("x");
    body({reinterpret_cast<float*>(x.data()),
          reinterpret_cast<float*>(arguments.arrays.at("y").data()), x.count(), workspace});
    return 0;
  };
  return {call, [](const Sizes& /*sizes*/) { return 64; }};
}

/// The check's complaint, if it has one.
std::string verdict(const Candidate& candidate, const CheckOptions& options = {},
                    const std::string& text = kDouble) {
  try {
    check_in_child(read_program(text), candidate, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// The complaint about a kernel that does its work, and then `mischief`.
std::string verdict_after(const std::function<void(const Call&)>& mischief,
                          const CheckOptions& options = {}) {
  const auto body = [&](const Call& call) {
    call.run(0, call.n);
    mischief(call);
  };
  return verdict(doubler(body), options);
}

TEST(CheckCalls, PassesRightCodeAtManySizes) {
  const Candidate right = doubler([](const Call& call) { call.run(0, call.n); });
  const CheckReport report = check_in_child(read_program(kDouble), right);
  EXPECT_GT(report.calls, 8);
  EXPECT_GT(report.compared, 70000);
  EXPECT_THAT(report.caveats, IsEmpty());
}

TEST(CheckCalls, FindsAnUnwrittenWorkspaceBehindCodeThatRepairsNans) {
  const auto mischief = [](const Call& call) {
    float stale = 0;
    if (call.workspace != nullptr) std::memcpy(&stale, call.workspace, sizeof stale);
    if (call.n > 0 && !std::isnan(stale)) call.y[0] += stale;
  };
  EXPECT_THAT(verdict_after(mischief), HasSubstr("y[0]"));
}

TEST(CheckCalls, NamesElementValuesToleranceAndSizes) {
  const auto mischief = [](const Call& call) {
    if (call.n == 1234) call.y[1000] = 7;
  };
  EXPECT_THAT(verdict_after(mischief, {.typical = {{"N", 1234}}}),
              AllOf(HasSubstr("y[1000] is 7 but should be "), HasSubstr("(tolerance "),
                    HasSubstr("at N=1234")));
}

TEST(CheckCalls, FindsOneBadElementOutsideTheSample) {
  const CheckOptions sparse{.typical = {{"N", 500000}}, .effort = 0.001};
  const Candidate with_gap = doubler([](const Call& call) {
    call.run(0, std::min<std::int64_t>(call.n, 300001));
    call.run(300002, call.n);
  });
  EXPECT_THAT(verdict(with_gap, sparse), HasSubstr("leaves y[300001] unwritten"));
  const auto mischief = [](const Call& call) {
    if (call.n == 500000) call.y[300001] = NAN;
  };
  EXPECT_THAT(verdict_after(mischief, sparse), HasSubstr("y[300001] is nan"));
}

TEST(CheckCalls, AnIntegerMayEqualThePoison) {
  const auto fill = [](const Arguments& arguments, void* /*workspace*/) {
    std::memset(arguments.arrays.at("y").data(), 0xA5, 9);
    return 0;
  };
  EXPECT_EQ(verdict({fill}, {}, "kernel f() -> y: u8[9]:\n  y[i] = 165\n"), "");
}

TEST(CheckCalls, PoisonsTheWorkspace) {
  const auto mischief = [](const Call& call) {
    if (call.n > 0 && call.workspace != nullptr) std::memcpy(call.y, call.workspace, sizeof(float));
  };
  EXPECT_THAT(verdict_after(mischief), HasSubstr("y[0] is -nan"));
}

TEST(CheckCalls, FindsStrayAccesses) {
  const auto read = [](const float* address) {
    [[maybe_unused]] const float value = *static_cast<const volatile float*>(address);
  };
  EXPECT_THAT(verdict_after([&](const Call& call) { call.n > 0 ? read(call.x + call.n) : void(); }),
              HasSubstr("past the end of x"));
  EXPECT_THAT(verdict_after([&](const Call& call) { call.n > 0 ? read(call.x - 1) : void(); }),
              HasSubstr("before the start of x"));
  EXPECT_THAT(verdict_after([](const Call& call) { call.y[call.n] = 0; }),
              HasSubstr("writes outside y"));
  EXPECT_THAT(verdict_after([](const Call& call) { std::fill_n(call.x, call.n, 0); }),
              HasSubstr("writes to its input x"));
}

TEST(CheckCalls, ArraysAreNotAlwaysAligned) {
  const Candidate needs_alignment = doubler([](const Call& call) {
    if (reinterpret_cast<std::uintptr_t>(call.y) % 64 != 0) std::abort();
    call.run(0, call.n);
  });
  EXPECT_THAT(
      verdict(needs_alignment, {}, "kernel f(x: f32[64]) -> y: f32[64]:\n  y[i] = 2 * x[i]"),
      HasSubstr("crashes"));
}

TEST(CheckCalls, SurvivesAnExitAndAHang) {
  EXPECT_THAT(verdict_after([](const Call& /*call*/) { _exit(0); }), HasSubstr("ends the process"));
  EXPECT_THAT(verdict_after([](const Call& /*call*/) { pause(); }, {.patience_seconds = 1}),
              HasSubstr("does not return"));
}

TEST(CheckCalls, AnErrorForValidIndicesIsAFault) {
  const Candidate refuses{.call = [](const Arguments&, void*) { return 3; },
                          .error_string = [](int) { return "bad index"; }};
  EXPECT_THAT(verdict(refuses, {}, "kernel f(p: i32[9]) -> y: i32[9]:\n  y[i] = p[p[i]]\n"),
              HasSubstr("error 3 (bad index) for valid arguments"));
}

TEST(CheckSizes, MeetTheRequirementsAndCountFewSteps) {
  const Program program = read_program(R"(
kernel f(x: f32[N], pos: size, steps: size) -> y: f32[N - 40]:
  y[i] = x[pos] for i in 0..N - 40
  for t in 0..steps:
    y[i] = y[i] / 2
)");
  check::SizeChooser chooser(program, 0);
  std::set<std::int64_t> lengths;
  for (const Sizes& sizes : chooser.other_sizes()) {
    EXPECT_TRUE(sizes.at("N") == 40 || (sizes.at("N") > 40 && sizes.at("pos") < sizes.at("N")));
    EXPECT_LE(sizes.at("steps"), 5);
    lengths.insert(sizes.at("N"));
  }
  EXPECT_EQ(*lengths.begin(), 40);
  EXPECT_GT(*lengths.rbegin(), 8192);
  const Sizes main = chooser.main_sizes({{"N", 50}, {"steps", 1000}}).value();
  EXPECT_EQ(main.at("N"), 50);
  EXPECT_LT(main.at("pos"), 50);
  EXPECT_LE(main.at("steps"), 5);
}

TEST(CheckSample, StartsWithTheCornersAndEndsWithEachElementOnce) {
  check::Sampler sampler({7, 300, 3}, 0);
  std::vector<int> visits(6300);
  int segments = 0;
  while (const auto segment = sampler.next()) {
    for (int lane = 0; lane < segment->count; ++lane) {
      ++visits.at(segment->position(lane));
    }
    if (++segments != 8) continue;
    for (const int corner : {0, 2, 897, 899, 5400, 5402, 6297, 6299}) {
      EXPECT_EQ(visits[corner], 1) << corner;
    }
  }
  EXPECT_THAT(visits, testing::Each(1));
}

}  // namespace
}  // namespace dojo

#include "backend/run/compile.h"

#include "backend/run/limits.h"
#include "backend/run/timing.h"
#include "support/expect_error.h"
#include "support/files.h"
#include "support/scoped_variable.h"

namespace dojo {
namespace {

int run_c(const std::string& text) {
  const Binary binary = compile_c(find_compiler(), {"", text}, "f", target_named("portable"));
  int (*function)() = nullptr;
  const SharedObject object = SharedObject::from_binary(binary.bytes);
  object.find("f", function);
  return function();
}

TEST(Compile, LibrariesOfOneNameStayApart) {
  EXPECT_EQ(run_c("int f(void) { return 1; }"), 1);
  EXPECT_EQ(run_c("int f(void) { return 2; }"), 2);
}

TEST(Compile, AnExportIsNotInterposedByTheCLibrary) {
  EXPECT_EQ(run_c("int getpagesize(void) { return -7; }\n"
                  "int f(void) { int (*volatile call)(void) = getpagesize; return call(); }"),
            -7);
}

TEST(Compile, CcMayCarryArguments) {
  const ScopedVariable cc("CC", find_compiler().command.front() + "  -DANSWER=42");
  EXPECT_EQ(run_c("int f(void) { return ANSWER; }"), 42);
}

TEST(Compile, ShowsTheCompilersComplaint) {
  EXPECT_THAT([] { run_c("int f(void) { return undeclared_name; }"); },
              FailsWith("undeclared_name"));
}

TEST(Compile, TheIdentityFollowsTheCompilersFile) {
  const TemporaryDirectory directory;
  const ScopedVariable cc("CC", directory.path() / "my cc");
  const auto identity_with = [&](std::string_view script) {
    StagedFiles files;
    files.add(directory.path() / "my cc", {script}, /*executable=*/true);
    files.commit();
    return find_compiler().identity;
  };
  EXPECT_NE(identity_with("old"), identity_with("newer"));
}

TEST(Timing, PreparesBeforeEveryRun) {
  int prepared = 0;
  int ran = 0;
  const TimedTask task{[&] { EXPECT_EQ(++ran, prepared); }, [&] { ++prepared; }};
  const Timing timing = time_interleaved({task}, 0.001).front();
  EXPECT_GE(ran, timing.runs);
  EXPECT_LE(timing.best, timing.median);
}

TEST(Timing, ATaskOverItsBudgetRunsOnce) {
  int ran = 0;
  EXPECT_EQ(time_interleaved({{[&] { ++ran; }}}, -1).front().runs, 1);
  EXPECT_EQ(ran, 1);
}

TEST(Limits, TheProbesRunOnEveryTarget) {
  for (const char* name : {"host", "x86-64", "portable"}) {
    const Target target = target_named(name);
    if (!runs_on_host(target)) continue;
    EXPECT_GT(measure_peak(find_compiler(), target, Type::F32), 0) << name;
    EXPECT_GT(measure_bandwidth(find_compiler(), target, {70'000, 3'000}), 0) << name;
  }
}

}  // namespace
}  // namespace dojo

#include "backend/worker/worker.h"

#include <gmock/gmock.h>

#include <atomic>

#include "core/moves/move.h"
#include "frontend/notation/read.h"
#include "run/checking.h"

namespace dojo {
namespace {

const char* const kRowSums = R"(
kernel f(x: f32[N, M]) -> y: f32[N]:
  y[i] = sum[j](x[i, j])
)";

Program threaded_row_sums(const std::string& length) {
  const std::string text = fmt::format(R"(
kernel f(x: f32[N, M]) -> y: f32[N]:
  for i in 0..N parallel:
    y[i] = sum[j in 0..{}](x[i, j])
)",
                                       length);
  return open_all(read_program(text));
}

worker::CompileJob job_of_c(const std::string& c) {
  const Target target = target_named("host");
  return {.target = target, .compiler = find_compiler(target), .patience_seconds = 600, .c = c};
}

TEST(Worker, PassesAThreadedLibraryThatHasRunInThisProcess) {
  const Program source = read_program(kRowSums);
  const Program threaded = threaded_row_sums("M");
  const Target host = target_named("host");
  const Arguments arguments = make_arguments(source, {{"N", 1000}, {"M", 1000}});
  ASSERT_EQ(compile_program(threaded, host).call(arguments), 0);
  EXPECT_THAT(check_program(source, threaded, host).caveats, testing::IsEmpty());
}

TEST(Worker, FindsAFaultThatOnlyALongRowShows) {
  const Program wrong = threaded_row_sums("min(M, 1024)");
  EXPECT_THAT([&] { check_program(read_program(kRowSums), wrong, target_named("host")); },
              testing::ThrowsMessage<CheckFailure>(testing::HasSubstr("M=1093")));
}

TEST(Worker, ItsCallerNeverForks) {
  static std::atomic<int> forks = 0;
  ::pthread_atfork([] { ++forks; }, nullptr, nullptr);
  check_program(read_program(kRowSums), threaded_row_sums("M"), target_named("host"));
  EXPECT_EQ(forks, 0);
}

TEST(Worker, GoesOnAfterAJobThatFailedOrWasAbandoned) {
  worker::Worker worker;
  EXPECT_THAT([&] { worker.run(job_of_c("this is not C")); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("this")));
  worker.start(job_of_c("int first(void) { return 1; }"));
  worker.abandon();
  const std::string binary = worker.run(job_of_c("int second(void) { return 2; }")).binary;
  EXPECT_TRUE(SharedObject::copy_of(binary).exports("second"));
}

TEST(Worker, AProgramArrivesWhole) {
  for (const char* folder : {"/bench/suite", "/bench/wider", "/bench/extra"}) {
    for (const auto& entry :
         std::filesystem::directory_iterator(DOJO_SOURCE_DIR + std::string(folder))) {
      if (entry.path().extension() != ".dojo") continue;
      const Program source = read_program(read_file(entry.path()), entry.path());
      for (const Program& program : {source, open_all(source)}) {
        const std::string bytes = worker::encode(worker::Request(worker::FixtureJob{program}));
        const auto arrived = worker::decode<worker::Request>(bytes);
        EXPECT_TRUE(std::get<worker::FixtureJob>(arrived).source == program) << entry.path();
        // Comparisons ignore locations, and whether a subscript is checked.
        EXPECT_TRUE(worker::encode(arrived) == bytes) << entry.path();
      }
    }
  }
}

}  // namespace
}  // namespace dojo

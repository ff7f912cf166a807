// The library around the code: its interface, checks, workspace, threads and names.
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mman.h>

#include <filesystem>

#include "emit/build_code.h"
#include "emit/kernel.h"
#include "support/process.h"

namespace dojo::emit_test {
namespace {

using testing::HasSubstr;

Statement threaded(Range range, Statements body, bool uneven = false) {
  return {code::For{std::move(range),
                    code::Threading{boolean(true), uneven, {code::Primitive::Fence}},
                    std::move(body)}};
}

/// y[i] = scale * table[pick[i]] for i in 0..N - 1, through a shared and a per-thread temporary,
/// and first = table[pos].
code::Function lookup_function(int lanes) {
  code::Function function;
  Program& program = function.program;
  program.parameters = {parameter("table", Role::Input, Type::F32, {var("L")}),
                        parameter("pos", Role::Size, Type::I64),
                        parameter("pick", Role::Input, Type::I64, {var("N")}),
                        parameter("scale", Role::Input, Type::F16),
                        parameter("y", Role::Result, Type::F32, {var("N") - 1}),
                        parameter("first", Role::Result, Type::F32)};
  program.sizes = {"L", "N"};
  program.requirements = {
      operate(Op::LessEqual, {index_value(var("pos") + 1), index_value(var("L"))})};
  function.requirements = {compute(Op::LessEqual, {index(var("pos") + 1), index(var("L"))})};
  function.workspace = {{Type::F32, {var("L")}}, {Type::F32, {lanes}, true}};

  const ValueType vector{Type::F32, lanes};
  const Value inside = compute(Op::Less, {index(var("at")), index(var("L"))});
  const Value found = call(Primitive::Splat, vector, {load(at("copy", Type::F32, var("at")))});
  const Statements step{
      {code::Allocate{"mine", Type::F32, 1}},
      {code::Let{"at", load(at("pick", Type::I64, var("i")))}},
      effect(Primitive::Prefetch, {at("pick", Type::I64, var("i") + 100000)}),
      when(inside,
           {store(at("mine", Type::F32), compute(Op::Mul, {found, local("scales", vector)})),
            store(at("y", Type::F32, var("i")), load(at("mine", Type::F32, lanes - 1)))},
           {{code::ReportBadSubscript{"table"}}})};
  function.body = {
      {code::Allocate{"copy", Type::F32, 0}},
      {code::Let{"scales", call(Primitive::Splat, vector, {local("scale", {Type::F32})})}},
      loop({"j", 0, var("L")},
           {store(at("copy", Type::F32, var("j")), load(at("table", Type::F32, var("j"))))}),
      threaded({"i", 0, var("N") - 1}, step),
      store(at("first", Type::F32), load(at("table", Type::F32, var("pos"))))};
  return function;
}

class Lookup : public testing::Test {
 protected:
  static const Kernel& kernel() {
    static const Kernel kKernel(lookup_function(host_toolchain().vector_lanes().front()),
                                host_toolchain());
    return kKernel;
  }

  std::string run(const std::vector<std::int64_t>& sizes, void* workspace = nullptr) {
    std::uint16_t two = 0x4000;
    return kernel().error_string(
        kernel()({table.data(), pick.data(), &two, y.data(), &first}, sizes, workspace));
  }

  std::vector<float> table{10, 20, 30};
  std::vector<std::int64_t> pick{2, 0, 1, 1, 0};
  std::vector<float> y{0, 0, 0, 0};
  float first = 0;
};

TEST_F(Lookup, StaysInsideAnUnalignedWorkspace) {
  const std::size_t bytes = kernel().workspace_bytes({1, 3, 5});
  for (std::size_t skew = 0; skew < 64; ++skew) {
    std::vector<char> memory(skew + bytes + 64, 'x');
    ASSERT_EQ(run({1, 3, 5}, &memory[skew]), "success");
    EXPECT_THAT(y, testing::ElementsAre(60, 20, 40, 40));
    EXPECT_EQ(first, 20);
    EXPECT_EQ(std::count(memory.begin(), memory.begin() + skew, 'x'), skew);
    EXPECT_EQ(std::count(memory.end() - 64, memory.end(), 'x'), 64);
  }
}

TEST_F(Lookup, RefusesBadSizesBeforeWriting) {
  EXPECT_EQ(run({1, -3, 5}), "the size L is negative");
  EXPECT_EQ(run({1, 3, 0}), "the dimension N - 1 of y is negative");
  EXPECT_EQ(run({3, 3, 5}), "the sizes do not meet the requirement pos + 1 <= L");
  EXPECT_EQ(run({1, 3, std::int64_t{1} << 60}), "the sizes are too large");
  EXPECT_EQ(run({INT64_MAX, 3, 5}), "the sizes are too large");
  EXPECT_EQ(run({1, INT64_MAX / 4, 5}), "the sizes are too large");
  EXPECT_EQ(run({1, std::int64_t{1} << 58, 5}), "out of memory");
  EXPECT_EQ(kernel().workspace_bytes({1, -3, 5}), 0);
  EXPECT_THAT(y, testing::Each(0));
  EXPECT_EQ(first, 0);
}

TEST_F(Lookup, ReportsABadSubscriptFromAnyThread) {
  for (std::size_t at = 0; at < y.size(); ++at) {
    const std::int64_t before = std::exchange(pick[at], 3);
    EXPECT_EQ(run({0, 3, 5}), "a subscript of table is out of bounds");
    pick[at] = before;
  }
}

constexpr std::string_view kCaller = R"(
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>
#include "lookup.h"
#define CHECK(holds) if (!(holds)) std::fputs(#holds, stderr), std::exit(1)

static void call() {
  const float table[] = {10, 20, 30};
  const std::vector<int64_t> pick(1001, 2);
  std::vector<float> y(1000);
  float first = 0;
  CHECK(lookup(table, 1, pick.data(), 0x4000, y.data(), &first, 3, 1001) == LOOKUP_OK);
  CHECK(y[0] == 60 && y[999] == 60 && first == 20);
  std::vector<char> space(lookup_workspace_bytes(1, 3, 1001));
  const auto in = [&](void *workspace) {
    return lookup_with_workspace(table, 1, pick.data(), 0x3c00, y.data(), &first, 3, 1001, workspace);
  };
  CHECK(in(nullptr) == LOOKUP_ERROR_NO_WORKSPACE);
  CHECK(in(space.data()) == LOOKUP_OK && y[0] == 30 && y[999] == 30);
}

int main() {
  call();
  if (fork() == 0) {
    alarm(20);
    call();
    _exit(0);
  }
  int status = 0;
  CHECK(wait(&status) > 0 && status == 0);
  call();
#ifdef _OPENMP
#pragma omp parallel num_threads(3)
  call();
#endif
}
)";

/// As a user would, with no flags for the machine.
void build_and_run(const std::string& c, const std::string& cpp, const Words& flags) {
  const Toolchain toolchain = host_toolchain();
  const TemporaryDirectory place;
  write_source(
      emit_c(lookup_function(toolchain.vector_lanes().front()), toolchain.target, "lookup"),
      "lookup", place);
  write_file(place.path() / "main.cpp", kCaller);
  ASSERT_TRUE(runs_silently({c, "-O2", "-Wall", "-Wextra", "-c", "lookup.c"}, flags, place));
  ASSERT_TRUE(
      runs_silently({cpp, "-Wall", "-Wextra", "-Wpedantic", "main.cpp", "lookup.o"}, flags, place));
  EXPECT_TRUE(runs_silently({place.path() / "a.out"}, {}, place));
}

TEST(Library, ServesCppAcrossForkAndInsideParallelRegions) {
  build_and_run("cc", "c++", {"-fopenmp"});
}

TEST(Library, IsCleanUnderSanitizersWithoutOpenMp) {
  build_and_run("cc", "c++", {"-fsanitize=address,undefined"});
}

TEST(Library, BuildsWithClang) {
  if (!find_program("clang") && !find_program("clang-19")) GTEST_SKIP() << "needs Clang";
  const TemporaryDirectory place;
  write_file(place.path() / "probe.c", "#include <omp.h>\n");
  for (const std::string version : {"", "-19"}) {
    const std::string clang = "clang" + version;
    if (!find_program(clang)) continue;
    const bool has_openmp = runs_silently({clang, "-fopenmp", "-c", "probe.c"}, {}, place);
    build_and_run(clang, "clang++" + version, has_openmp ? Words{"-fopenmp"} : Words{});
  }
}

TEST(Library, DocumentsShapesRequirementsAndCodes) {
  const std::string header = emit_c(lookup_function(4), target_named("portable"), "lookup").header;
  EXPECT_THAT(header, HasSubstr("y: f32[N - 1]"));
  EXPECT_THAT(header, HasSubstr(" *   pos + 1 <= L\n"));
  EXPECT_THAT(header, HasSubstr("LOOKUP_ERROR_SUBSCRIPT_TABLE"));
  EXPECT_THAT(header,
              HasSubstr("size_t lookup_workspace_bytes(int64_t pos, int64_t L, int64_t N);"));
}

TEST(Library, RefusesFastMath) {
  const TemporaryDirectory place;
  write_source(emit_c({}, target_named("host"), "empty"), "empty", place);
  EXPECT_TRUE(runs_silently({"cc", "-Wall", "-Wextra", "-c", "empty.c"}, {}, place));
  for (const char* flag : {"-ffast-math", "-ffinite-math-only", "-Ofast"}) {
    EXPECT_THAT(runs_silently({"cc", "-c", "empty.c"}, {flag}, place).message(),
                HasSubstr("needs IEEE arithmetic"));
  }
}

TEST(Library, IsNotContractedByDefault) {
  code::Function function;
  function.program.parameters = {parameter("x", Role::InOut, Type::F64, {2})};
  const Value x = load(at("x", Type::F64));
  function.body = {store(at("x", Type::F64), compute(Op::Sub, {compute(Op::Mul, {x, x}),
                                                               load(at("x", Type::F64, 1))}))};
  for (const char* compiler : {"cc", "clang", "clang-19"}) {
    if (!find_program(compiler)) continue;
    std::array<double, 2> values{1 + 0x1p-30, 1 + 0x1p-29};
    Kernel(function, {"", target_named("host"), {compiler, "-O2"}})({values.data()});
    EXPECT_EQ(values[0], 0) << compiler;
  }
}

TEST(Library, IndicesRoundDownAndHave64Bits) {
  constexpr std::int64_t kCount = (std::int64_t{1} << 32) + 5;
  const std::vector<Index> indices{
      floor_mod(var("k") - 1, 4),        floor_div(-var("k") - 1, 3),
      floor_mod(var("k") - 5, var("k")), floor_div(var("k") - 7, var("k") + 2),
      min(var("N"), 3 * var("k") - 2),   var("N") * (var("k") + 2)};
  code::Function function;
  function.program.parameters = {parameter("k", Role::Size, Type::I64),
                                 parameter("x", Role::InOut, Type::I8, {var("N")}),
                                 parameter("y", Role::Result, Type::I64, {7})};
  function.program.sizes = {"N"};
  for (const Index& each : indices) {
    function.body.push_back(store(at("y", Type::I64, std::ssize(function.body)), index(each)));
  }
  const Value last = at("x", Type::I8, var("N") - 1);
  function.body.push_back(
      store(at("y", Type::I64, 6), call(Primitive::ToAlignment, {Type::I64}, {last}, {64})));
  function.body.push_back(store(last, number(300, {Type::I32})));
  void* x = mmap(nullptr, kCount, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(x, MAP_FAILED);
  std::vector<std::int64_t> y(7);
  ASSERT_EQ(Kernel(function, host_toolchain())({x, y.data()}, {0, kCount}), 0);
  EXPECT_THAT(y, testing::ElementsAre(3, -1, 0, -4, -2, 2 * kCount, 60));
  EXPECT_EQ(static_cast<std::int8_t*>(x)[kCount - 1], 44);
  munmap(x, kCount);
}

TEST(Library, TakesDeepExpressions) {
  code::Function function;
  function.program.parameters = {parameter("x", Role::InOut, Type::I32)};
  const Value x = load(at("x", Type::I32));
  Value sum = x;
  Value fault = load(at("x", Type::I32, std::int64_t{1} << 50));
  for (int count = 1; count < 1000; ++count) {
    sum = compute(Op::Add, {sum, x});
    fault = compute(Op::Add, {fault, x});
  }
  function.body = {
      store(at("x", Type::I32), compute(Op::Select, {convert(Type::Bool, x), sum, fault}))};
  std::int32_t value = 3;
  Kernel(function, {"", target_named("host"), {find_program("clang") ? "clang" : "cc"}})({&value});
  EXPECT_EQ(value, 3000);
}

/// Adds 1 to every third element going up, and 10 to every second going down.
const Kernel& counting_kernel() {
  static const Kernel kKernel = [] {
    code::Function function;
    function.program.parameters = {parameter("x", Role::InOut, Type::I32, {var("N")})};
    function.program.sizes = {"N"};
    const Value x = at("x", Type::I32, var("i"));
    const auto add = [&](int amount) {
      return store(x, compute(Op::Add, {load(x), number(amount, {Type::I32})}));
    };
    function.body = {threaded({"i", 1, var("N"), 3}, {add(1)}),
                     threaded({"i", var("N") - 1, -1, -2}, {add(10)}, true)};
    Toolchain toolchain = host_toolchain();
    toolchain.target.threads = 8;
    return Kernel(function, toolchain);
  }();
  return kKernel;
}

TEST(Threads, RunEachIterationOnce) {
  for (const int count : {0, 1, 2, 3, 7, 9, 17, 1000}) {
    std::vector<int> x(count);
    ASSERT_EQ(counting_kernel()({x.data()}, {count}), 0);
    for (int at = 0; at < count; ++at) {
      ASSERT_EQ(x[at], (at % 3 == 1 ? 1 : 0) + ((count - at) % 2 * 10)) << at << " of " << count;
    }
  }
}

TEST(ThreadsDeathTest, NoneStartsOnOneAllowedCore) {
  const Kernel& kernel = counting_kernel();
  const auto run_on_one_core = [&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    std::vector<int> x(1000);
    kernel({x.data()}, {1000});
    _exit(static_cast<int>(
        std::distance(std::filesystem::directory_iterator("/proc/self/task"), {})));
  };
  EXPECT_EXIT(run_on_one_core(), testing::ExitedWithCode(1), "");
}

TEST(Names, AnyTextServesAsAName) {
  // clang-format off
  const Words names{
      "exp", "int", "y0", "größe", "I", "errno", "main", "class", "NULL", "EOF", "linux", "a.b", "a_b",
      "a__b", "_X", "f32", "i64", "f32x4", "malloc", "free", "workspace", "status", "overflow", "start",
      "dojo_add_i32", "DOJO_LINE", "named", "named_body", "NAMED_OK", "int64_t", "rest", "worker",
      "omp_get_thread_num", "*/ x /*", "\"\\", "a\nb", "\xff", "?" "?/", "\u202e", "%s{}", "9"};
  // clang-format on
  code::Function function;
  Statements body;
  for (const std::string& name : names) {
    function.program.parameters.push_back(parameter(name, Role::InOut, Type::I32, {var("N")}));
    const Value x = at(name, Type::I32, var("for"));
    body.push_back(when(convert(Type::Bool, load(x)),
                        {store(x, compute(Op::Add, {load(x), load(x)}))},
                        {{code::ReportBadSubscript{name}}}));
  }
  function.program.sizes = {"N"};
  function.workspace = {{Type::F32, {1}}};
  function.body = {threaded({"for", 0, var("N")}, body)};
  const TemporaryDirectory place;
  write_source(emit_c(function, host_toolchain().target, "named"), "named", place);
  const std::string includes =
      "#include <complex.h>\n#include <errno.h>\n#include <math.h>\n#include <stdio.h>\n";
  write_file(place.path() / "user.c", includes + "#include \"named.h\"\n");
  const Words flags{"-Wall", "-Wextra", "-fopenmp", "-DDOJO_PACKED_CALL", "-c", "user.c"};
  EXPECT_TRUE(runs_silently({"cc", "named.c"}, flags, place));
  EXPECT_TRUE(runs_silently({"c++", "-xc++"}, flags, place));
}

TEST(Names, ALibraryNameThatCCannotTakeIsRefused) {
  code::Function function;
  function.program.sizes = {"N"};
  function.body = {effect(Primitive::Fence)};
  for (const char* name : {"exp", "int", "y0", "größe", "", "2d", "a-b", "main", "select", "class",
                           "errno", "f32", "isfinite", "_Exit", "omp_x", "dojo_fence"}) {
    EXPECT_THAT([&] { emit_c(function, target_named("host"), name); },
                testing::ThrowsMessage<Error>(HasSubstr("--name")))
        << name;
  }
  for (const char* name : {"softmax", "add", "MLP", "_private", "dojo_kernel", "norm", "step"}) {
    EXPECT_THAT(emit_c(function, target_named("host"), name).header, HasSubstr(name));
  }
}

}  // namespace
}  // namespace dojo::emit_test

#include "lower/compiled.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "backend/run/compile.h"
#include "core/moves/move.h"
#include "frontend/notation/read.h"

namespace dojo::lower_test {
namespace {

Array fenced(const Array& array, Edge edge) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (array.bytes() + page - 1) / page * page;
  const std::size_t total = usable + (2 * page);
  void* mapping = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail("cannot map {} bytes", total);
  std::byte* first = static_cast<std::byte*>(mapping) + page;
  if (mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) fail("cannot unprotect an array");
  if (edge == Edge::End) first += usable - array.bytes();
  if (array.bytes() > 0) std::memcpy(first, array.data(), array.bytes());
  const auto unmap = [=](std::byte*) { munmap(mapping, total); };
  return {array.type(), array.shape(), std::shared_ptr<std::byte>(first, unmap)};
}

}  // namespace

Program scheduled(const std::string& source, const std::vector<std::string>& moves) {
  Program program = open_all(read_program(source));
  for (const std::string& move : moves) {
    program = play(program, parse_move(move)).program;
  }
  return program;
}

Library compiled(const Program& program, const std::string& target) {
  Target machine = target_named(target);
  machine.threads = 2;
  return compile_program(program, machine);
}

Arguments fenced(const Arguments& arguments, Edge edge) {
  Arguments copy{arguments.sizes, {}};
  for (const auto& [name, array] : arguments.arrays) {
    copy.arrays[name] = fenced(array, edge);
  }
  return copy;
}

testing::AssertionResult agrees(const Library& library, const Program& reference,
                                const std::vector<Sizes>& grid) {
  for (const Sizes& sizes : grid) {
    const Arguments expected = trial::interpreted(reference, sizes);
    for (const Edge edge : {Edge::Start, Edge::End}) {
      const Arguments actual = fenced(trial::arguments_for(reference, sizes), edge);
      if (const int code = library.call(actual)) {
        return testing::AssertionFailure() << library.error_string(code);
      }
      if (auto verdict = trial::same_values(expected, actual); !verdict) return verdict;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult agrees_when_open(const std::string& source,
                                          const std::vector<std::string>& moves) {
  const Program reference = read_program(source);
  const Program program = scheduled(source, moves);
  const std::vector<Sizes> grid = trial::size_grid(reference, {0, 1, 3, 7, 9, 16, 17, 37});
  for (const char* target : {"portable", "avx2", "avx512"}) {
    if (!runs_on_host(target_named(target))) continue;
    auto verdict = agrees(compiled(program, target), reference, grid);
    if (!verdict) return verdict << " on the " << target << " target";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult agrees_when_fixed(const std::string& source, const Sizes& sizes,
                                           const std::vector<std::string>& moves) {
  const Library library = compiled(fix_sizes(scheduled(source, moves), sizes));
  return agrees(library, fix_sizes(read_program(source), sizes), {Sizes()});
}

}  // namespace dojo::lower_test

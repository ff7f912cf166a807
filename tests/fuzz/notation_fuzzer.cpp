// Any bytes must either be refused with an Error or give programs that survive printing.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "core/ir/print.h"
#include "frontend/notation/elaborate.h"
#include "frontend/notation/parse.h"
#include "frontend/notation/read.h"
#include "frontend/notation/source.h"

namespace dojo {
namespace {

using Reader = Module (*)(std::string_view text, const std::string& file);

/// Stops short of the analyses, which refuse most of what a fuzzer writes.
Module read_unchecked(std::string_view text, const std::string& file) {
  return notation::elaborate(notation::parse(notation::clean_source(text, file)).kernels, file, {});
}

Module read_checked(std::string_view text, const std::string& file) {
  return read_module(text, file);
}

[[noreturn]] void report(const std::string& printed, const std::string& outcome) {
  std::fprintf(stderr, "printed:\n%s\nread back:\n%s\n", printed.c_str(), outcome.c_str());
  std::abort();
}

void demand_round_trip(const Program& program, Reader read) {
  const std::string printed = to_text(program);
  try {
    const Program again = read(printed, "printed").kernels.back();
    if (again != program) report(printed, to_text(again));
  } catch (const Error& error) {
    // Explicit casts and inlined sizes can take a text that was near a limit past it.
    const std::string message = error.what();
    if (message.find("the limit of") == std::string::npos) report(printed, message);
  }
}

void try_reader(std::string_view text, Reader read) {
  Module module;
  try {
    module = read(text, "fuzz");
  } catch (const Error&) {
    return;
  }
  for (const Program& program : module.kernels) {
    demand_round_trip(program, read);
  }
}

}  // namespace
}  // namespace dojo

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  dojo::try_reader(text, dojo::read_unchecked);
  dojo::try_reader(text, dojo::read_checked);
  return 0;
}

#include "emit/kernel.h"

#include <dlfcn.h>

#include <algorithm>

#include "backend/emit/text.h"
#include "backend/run/compile.h"
#include "support/process.h"

namespace dojo::emit_test {
namespace {

Toolchain toolchain_for(const std::string& name, Words compiler) {
  Toolchain toolchain{name, target_named(name), std::move(compiler)};
  std::ranges::replace(toolchain.label, '-', '_');
  toolchain.target.threads = 2;
  return toolchain;
}

Toolchain default_toolchain(const std::string& name) {
  if (const auto chosen = environment_variable("DOJO_TEST_CC")) {
    return toolchain_for(name, emit::split(*chosen, ' '));
  }
  Toolchain toolchain = toolchain_for(name, {"cc", "-std=c11", "-O2", "-fopenmp"});
  const Words flags = flags_for(toolchain.target);
  toolchain.compiler.insert(toolchain.compiler.end(), flags.begin(), flags.end());
  return toolchain;
}

}  // namespace

std::vector<Toolchain> toolchains() {
  std::vector<Toolchain> all;
  for (const char* name : {"portable", "x86-64", "avx2", "avx512"}) {
    if (runs_on_host(target_named(name))) all.push_back(default_toolchain(name));
  }
  if (environment_variable("DOJO_TEST_CC")) return all;
  Words checked{"cc", "-O1", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"};
  if (find_program("clang")) checked.front() = "clang";
  all.push_back(toolchain_for("host", checked));
  checked[1] = "-O0";
  checked.insert(checked.end(), {"-DDOJO_PORTABLE", "-Wno-psabi"});
  all.push_back(toolchain_for("host", checked));
  all.back().label = "host_fallback";
  return all;
}

Toolchain host_toolchain() { return default_toolchain("host"); }

void write_source(const CSource& source, const std::string& name, const TemporaryDirectory& place) {
  write_file(place.path() / (name + ".h"), source.header);
  write_file(place.path() / (name + ".c"), source.source);
}

testing::AssertionResult runs_silently(Words command, const Words& more,
                                       const TemporaryDirectory& place) {
  command.insert(command.end(), more.begin(), more.end());
  const ProcessResult result = run_process(command, {.directory = place.path()});
  if (result.succeeded() && result.errors.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << emit::joined(command, " ") << " gave " << result.status << ":\n"
         << result.errors.substr(0, 4000);
}

Kernel::Kernel(const code::Function& function, const Toolchain& toolchain) {
  const TemporaryDirectory place;
  write_source(emit_c(function, toolchain.target, "kernel"), "kernel", place);
  const testing::AssertionResult compiled =
      runs_silently(toolchain.compiler,
                    {"-Wall", "-Wextra", "-Werror", "-fPIC", "-shared", "-DDOJO_PACKED_CALL",
                     "kernel.c", "-o", "kernel.so", "-lm"},
                    place);
  if (!compiled) throw std::runtime_error(compiled.message());
  library_ = dlopen((place.path() / "kernel.so").c_str(), RTLD_NOW);
  if (library_ == nullptr) throw std::runtime_error(dlerror());
}

template <class Function>
Function* Kernel::symbol(const std::string& name) const {
  return reinterpret_cast<Function*>(dlsym(library_, name.c_str()));
}

int Kernel::operator()(const std::vector<void*>& arguments, const std::vector<std::int64_t>& sizes,
                       void* workspace) const {
  return symbol<int(void* const*, const std::int64_t*, void*)>("kernel_packed")(
      arguments.data(), sizes.data(), workspace);
}

std::size_t Kernel::workspace_bytes(const std::vector<std::int64_t>& sizes) const {
  return symbol<std::size_t(const std::int64_t*)>("kernel_packed_workspace_bytes")(sizes.data());
}

std::string Kernel::error_string(int code) const {
  return symbol<const char*(int)>("kernel_error_string")(code);
}

}  // namespace dojo::emit_test

// Compiling and calling emitted code.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "backend/emit/emit.h"
#include "support/files.h"

namespace dojo::emit_test {

using Words = std::vector<std::string>;

/// A target and a command that compiles for it.
struct Toolchain {
  std::string label;
  Target target;
  Words compiler;

  /// The two counts of lanes that vectors may have.
  std::vector<int> vector_lanes() const {
    return {target.vector_bytes / 4, target.vector_bytes / 8};
  }
  friend std::ostream& operator<<(std::ostream& out, const Toolchain& toolchain) {
    return out << toolchain.label;
  }
};

/// Each instruction set that the host has, compiled with `$DOJO_TEST_CC` if that is set. Otherwise
/// they use `cc`, and are joined by the host's fallback and by Clang, both trapping undefined code.
std::vector<Toolchain> toolchains();
Toolchain host_toolchain();

/// Writes NAME.h and NAME.c.
void write_source(const CSource& source, const std::string& name, const TemporaryDirectory& place);
/// Runs a command in a directory, and passes if it succeeds without a word on standard error.
testing::AssertionResult runs_silently(Words command, const Words& more,
                                       const TemporaryDirectory& place);

/// A function compiled with every warning as an error, and loaded for good.
class Kernel {
 public:
  Kernel(const code::Function& function, const Toolchain& toolchain);

  int operator()(const std::vector<void*>& arguments, const std::vector<std::int64_t>& sizes = {},
                 void* workspace = nullptr) const;
  std::size_t workspace_bytes(const std::vector<std::int64_t>& sizes) const;
  std::string error_string(int code) const;

 private:
  template <class Function>
  Function* symbol(const std::string& name) const;

  void* library_;
};

}  // namespace dojo::emit_test

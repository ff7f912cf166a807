#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/analysis/safety.h"
#include "core/analysis/uses.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"

namespace dojo {

inline std::string safeguards_of(const Program& program) {
  std::string text;
  for (const Expr& requirement : program.requirements) {
    text += to_text(requirement) + "; ";
  }
  for (const Use& use : uses_in(program.body)) {
    if (use.access.checked) text += "check " + to_text(use.access) + "; ";
  }
  return text.empty() ? "safe" : text.substr(0, text.size() - 2);
}

/// What reading a kernel gives: the first line of an error, its requirements and checked accesses,
/// or "safe". It also tests that a second pass changes nothing, even through the printed form.
inline std::string outcome(const std::string& signature, const std::vector<std::string>& lines) {
  std::string source = "kernel k" + signature + ":\n";
  for (const std::string& line : lines) {
    source += "    " + line + "\n";
  }
  Program program;
  try {
    program = read_program(source, "k");
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
  }
  const std::string safeguards = safeguards_of(program);
  EXPECT_EQ(safeguards_of(make_safe(program)), safeguards) << source;
  EXPECT_EQ(safeguards_of(read_program(to_text(program))), safeguards) << source;
  return safeguards;
}

}  // namespace dojo

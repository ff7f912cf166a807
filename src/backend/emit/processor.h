// What emitted C says to turn a processor's instructions on, and to find out whether it has them.
#pragma once

#include <string>

#include "core/target/target.h"

namespace dojo::emit {

/// Defines DOJO_NATIVE, DOJO_ANYWHERE and dojo_processor_suits(), and turns the instructions on.
std::string print_instructions(const Target& target);
/// Ends the file.
std::string print_end_of_instructions(const Target& target);

/// Around the code for one of a file's x86 targets.
std::string print_section_start(const Target& target);
std::string print_section_end(const Target& target);
/// Without the extensions that its code can do without.
Target least_to_run(Target target);
/// An expression: whether this processor has an x86 or Arm target's instructions.
std::string feature_test(const Target& target);

/// Defines DOJO_RUNS_avx2 and the like as such expressions.
std::string print_target_tests();
/// For the start of an export, which is marked DOJO_ANYWHERE: returns `result` on a processor that
/// lacks the instructions.
std::string processor_test(const std::string& result);

}  // namespace dojo::emit

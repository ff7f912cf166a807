// Code that runs on this machine while a library is built, to fold and pack its weights. It is
// cached, so that other weights of the same shapes need no compiler.
#pragma once

#include <vector>

#include "backend/run/library.h"

namespace dojo {

/// One library for some opened programs, and what the exports of each start with.
std::string host_binary(const std::vector<Program>& programs);
std::string host_export(std::size_t number);
/// The same, loaded.
std::vector<Library> compile_for_build(const std::vector<Program>& programs);

/// Computes a model's large constant.
void run_compiled(const Program& program, const Arguments& arguments);

}  // namespace dojo

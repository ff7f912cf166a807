// Running a kernel part of whose work is done at build time.
#pragma once

#include "backend/emit/emit.h"
#include "backend/run/library.h"
#include "core/analysis/constant_work.h"

namespace dojo {

/// Lowers and emits an opened program. If it has constant work, the C exports only packed calls:
/// those of `name` for the rest, and those of preparer_name() for that work.
CSource emit_program(const Program& program, const Target& target, const std::string& name);
/// Loads what emit_program() made. The library takes the arguments of `program`.
Library load_program(const Loaded& code, const std::string& name, const Program& program);

std::string preparer_name(const std::string& name);

}  // namespace dojo

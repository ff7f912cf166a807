#pragma once

#include <string>

#include "backend/emit/exports.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// NAME.h. It lists the error codes, so the source's functions must have been printed.
std::string print_header(Unit& unit);
/// The exports of a kernel, with their comments.
std::string declare_kernel(Unit& unit);
/// The same for calls that may take a handle first. `name` is that of the plain one.
std::string declare_calls(const std::string& name, const Prototypes& prototypes,
                          const Program& interface);
/// The header around other declarations than a kernel's.
std::string print_header(const Unit& unit, const std::string& declarations);

/// Lines of a comment, on each argument and requirement.
std::string describe_arguments(const Program& program);
/// The members of an enum.
std::string list_codes(const ErrorCodes& errors);
std::string declaration(const std::string& prototype);

}  // namespace dojo::emit

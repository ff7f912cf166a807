// The functions that a library exports, as its header declares them and its source defines them.
#pragma once

#include <string>

#include "backend/emit/unit.h"

namespace dojo::emit {

struct Prototypes {
  std::string plain;
  std::string workspace_bytes;
  std::string with_workspace;
  std::string error_string;
};

Prototypes prototypes_of(Unit& unit);
/// The parameters of the plain form, in standard C types.
std::vector<std::string> public_parameters(Unit& unit);
/// A `void *` to each parameter that is not a size, as a packed call takes them.
std::vector<std::string> argument_addresses(Unit& unit);
/// The identifier of each size, with something before it.
std::vector<std::string> size_names(Unit& unit, const std::string& before = "");
std::string print_error_string(const std::string& prototype, Unit& unit);

/// The function that users call, and what it takes before the parameters, if anything.
struct PublicCall {
  std::string name;
  std::string handle;
};

/// The packed calls of emit_c(). They go through the public functions, so that whatever Dojo checks
/// or times is what a user calls.
std::string print_packed_exports(Unit& unit, const PublicCall& call);

/// `plan` and `body` name the functions of print_plan() and print_body(), which must have run.
std::string print_exports(const std::string& plan, const std::string& body, Unit& unit);
/// The same for a kernel that only its own file calls.
std::string print_inner_exports(const std::string& plan, const std::string& body, Unit& unit);

}  // namespace dojo::emit

// The functions that a library exports, as its header declares them and its source defines them.
#pragma once

#include <string>

#include "emit/unit.h"

namespace dojo::emit {

struct Prototypes {
  std::string plain;
  std::string workspace_bytes;
  std::string with_workspace;
  std::string error_string;
};

Prototypes prototypes_of(Unit& unit);

/// `plan` and `body` name the functions of print_plan() and print_body(), which must have run.
std::string print_exports(const std::string& plan, const std::string& body, Unit& unit);

}  // namespace dojo::emit

#pragma once

#include <string>

#include "emit/unit.h"

namespace dojo::emit {

/// NAME.h. It lists the error codes, so the source's functions must have been printed.
std::string print_header(Unit& unit);

}  // namespace dojo::emit

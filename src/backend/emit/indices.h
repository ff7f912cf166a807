#pragma once

#include <cstdint>

#include "backend/emit/expression.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// Checked arithmetic wraps, and then sets the local that `unit.identifiers.own("overflow")` names.
enum class Overflow : std::uint8_t { Impossible, Checked };

/// Only for a GPU is anything known.
Interval values_of(const Index& index, Unit& unit);

Expression print_index(const Index& index, Unit& unit, Overflow overflow = Overflow::Impossible);

}  // namespace dojo::emit

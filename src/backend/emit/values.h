#pragma once

#include "backend/emit/expression.h"
#include "backend/emit/indices.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// A value, or a Call that has only an effect, as a C expression.
Expression print_value(const code::Value& value, Unit& unit,
                       Overflow overflow = Overflow::Impossible);

}  // namespace dojo::emit

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/interpreter/reference/estimate.h"
#include "support/array.h"

namespace dojo::check {

/// `y[3, 4]`, for a flat position.
std::string element_at(const std::string& name, const Array& array, std::int64_t position);

std::string difference_text(const std::string& name, const Array& array, std::int64_t position,
                            const reference::Estimate& expected);

/// Says how an element differs from what the reference allows, if it does.
std::optional<std::string> mismatch(const std::string& name, const Array& array,
                                    std::int64_t position, const reference::Estimate& expected);

}  // namespace dojo::check

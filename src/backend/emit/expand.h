#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/emit/shape.h"

namespace dojo::emit {

/// What one helper is made for.
struct Instance {
  std::string operation;
  std::vector<Shape> shapes;
  /// $1, $2, ...
  std::vector<std::string> arguments;

  std::string name() const;
};

/// Replaces the variables and forms that templates/templates.h describes.
std::string expand(std::string_view text, const Instance& instance, const Target& target);

}  // namespace dojo::emit

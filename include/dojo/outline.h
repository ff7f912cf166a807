// A model's entry as plain data, from which a program can derive other models.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dojo/type.h"

namespace dojo {

/// Lists and loops are written out. Names, dimensions and arguments are text in the notation.
struct __attribute__((visibility("default"))) Outline {
  using Shape = std::vector<std::string>;

  struct Value {
    std::string name;
    Shape shape;
    Type type = Type::F32;
  };

  enum class Role : std::uint8_t { Size, Input, Weight, State, Result };

  struct Parameter {
    Value value;
    Role role = Role::Input;
  };

  struct Line {
    /// Or `reshape`, or `values`.
    std::string kernel;
    std::vector<std::string> arguments;
    /// Of a call, text() needs only their names.
    std::vector<Value> results;
    std::string label;
  };

  std::string name;
  /// The text of the kernels that the lines may call.
  std::string kernels;
  std::vector<Parameter> parameters;
  /// Its `require` and `strict` lines.
  std::vector<std::string> conditions;
  std::vector<Line> lines;

  /// For Model::from_text().
  std::string text() const;
};

}  // namespace dojo

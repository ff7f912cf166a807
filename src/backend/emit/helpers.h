#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emit/expand.h"
#include "backend/emit/shape.h"

namespace dojo::emit {

/// The types and inline functions that one library uses, made from templates as they are asked for.
class Helpers {
 public:
  explicit Helpers(const Target& target) : target_(target) {}

  // Each returns the C name of what it defines.
  std::string type(const Shape& shape);
  std::string function(std::string_view operation, std::vector<Shape> shapes = {});

  /// Every definition, after those that it needs.
  std::string text() const { return types_ + "\n" + functions_; }
  /// Those that another target would define in another way: all but the scalar types.
  std::vector<std::string> names_of_this_target() const;

 private:
  void define(Instance instance, std::string& section);
  void define_names_in(std::string_view text);

  const Target& target_;
  std::set<std::string> defined_;
  std::string types_;
  std::string functions_;
};

}  // namespace dojo::emit

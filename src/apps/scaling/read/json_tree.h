// JSON as people type it, with the line of each value.
#pragma once

#include <string>
#include <vector>

#include "apps/scaling/experiment.h"

namespace dojo::scaling {

struct JsonNode {
  enum class Kind : std::uint8_t { Null, Number, Text, List, Object };

  Kind kind = Kind::Null;
  int line = 0;
  /// Its name in the object that holds it.
  std::string key;
  double number = 0;
  std::string text;
  std::vector<JsonNode> children;
};

/// The values that follow one another in the text. It may have comments and trailing commas.
std::vector<JsonNode> json_values_in(std::string text, const Experiment& file);

}  // namespace dojo::scaling

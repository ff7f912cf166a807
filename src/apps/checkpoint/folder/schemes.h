// config.json's `quantization_config`, in the form that compressed-tensors gives it.
#pragma once

#include <set>

#include "support/json.h"

namespace dojo::checkpoint {

struct Scheme {
  int bits = 0;
  /// 0 for one scale to a row, or to the whole matrix.
  std::int64_t group = 0;

  auto operator<=>(const Scheme&) const = default;
};

/// Those of config.json's `quantization_config`, if it has one. Fails on any other quantisation.
std::set<Scheme> read_schemes(const Json& config);
/// A `quantization_config` for packed matrices, given the modules that have each scheme.
Json describe_schemes(const std::map<Scheme, std::vector<std::string>>& modules);

}  // namespace dojo::checkpoint

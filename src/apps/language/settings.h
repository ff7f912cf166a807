#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "dojo/options.h"

namespace dojo::language {

/// How a checkpoint is to be run.
struct Settings {
  /// I8 or I4, to which wider matrices are rounded. By default they stay as they are stored.
  std::optional<Type> weights;
  /// How many weights of a row share a scale. 0 means the type's usual number.
  std::int64_t group = 0;
  /// F16 or F32. By default it is F16 if any weight is quantised, and otherwise nothing is rounded.
  std::optional<Type> cache;
  /// The most tokens of one sequence. 0 means the model's own limit.
  std::int64_t context = 0;
  Options options;
  /// Called before the first weight is read, and so only if the cache lacks the library.
  std::function<void()> on_first_read;
};

/// As JSON, for a bundle: all but the options.
std::string settings_text(const Settings& settings);
Settings settings_from(std::string_view text);

/// From `int8` or `int4`, and from `f16` or `f32`.
std::optional<Type> weights_named(const std::string& name);
std::optional<Type> cache_named(const std::string& name);

}  // namespace dojo::language

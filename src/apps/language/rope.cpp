#include "apps/language/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dojo::language {
namespace {

/// Slows the long waves, keeps the short ones, and blends the two in between.
void scale_as_llama3(const Config& rope, std::vector<float>& frequencies) {
  const auto factor = static_cast<float>(rope.positive("factor"));
  const auto low = static_cast<float>(rope.positive("low_freq_factor"));
  const auto high = static_cast<float>(rope.positive("high_freq_factor"));
  const auto trained = static_cast<float>(rope.count("original_max_position_embeddings"));
  if (high <= low) rope.refuse("high_freq_factor", "it should be above low_freq_factor");
  for (float& frequency : frequencies) {
    const float turns = trained / (2 * std::numbers::pi_v<float> / frequency);
    const float kept = std::clamp((turns - low) / (high - low), 0.0F, 1.0F);
    frequency = ((1 - kept) * frequency / factor) + (kept * frequency);
  }
}

void require_known_settings(const Config& rope) {
  const std::vector<std::string> known{"type",
                                       "rope_type",
                                       "rope_theta",
                                       "factor",
                                       "low_freq_factor",
                                       "high_freq_factor",
                                       "original_max_position_embeddings",
                                       "partial_rotary_factor"};
  for (const char* kind : {"rope_type", "type"}) {
    rope.allow_only(kind, {"default", "linear", "llama3"});
  }
  rope.allow_only("partial_rotary_factor", {1});
  for (const std::string& name : rope.names()) {
    if (std::ranges::count(known, name) == 0) rope.allow_only(name, {});
  }
}

}  // namespace

std::vector<float> rope_frequencies(const Config& config, std::int64_t head_size) {
  constexpr double kUsualBase = 10'000;
  config.allow_only("partial_rotary_factor", {1});
  config.allow_only("rope_interleaved", {false});
  const Config rope =
      config.section(config.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  require_known_settings(rope);

  const double base = rope.positive("rope_theta", config.positive("rope_theta", kUsualBase));
  std::vector<float> frequencies;
  for (std::int64_t feature = 0; feature < head_size; feature += 2) {
    const float exponent = static_cast<float>(feature) / static_cast<float>(head_size);
    frequencies.push_back(1 / std::pow(static_cast<float>(base), exponent));
  }
  const std::string kind = rope.text("rope_type", rope.text("type", "default"));
  if (kind == "llama3") scale_as_llama3(rope, frequencies);
  for (float& frequency : frequencies) {
    if (kind == "linear") frequency /= static_cast<float>(rope.positive("factor"));
  }
  return frequencies;
}

}  // namespace dojo::language

#include "apps/language/pooling.h"

#include <cmath>
#include <numeric>

#include "apps/language/config.h"
#include "support/error.h"

namespace dojo::language {

Pooling::Pooling(const checkpoint::Checkpoint& checkpoint) {
  const std::string settings = "sentence_bert_config.json";
  const Config config(parse_json(checkpoint.side_file(settings).value_or("{}"), settings),
                      fmt::format("{}: {}: ", checkpoint.name(), settings));
  config.allow_only("do_lower_case", {false});
  longest_text_ = config.count("max_seq_length", longest_text_);

  const std::string place = checkpoint.name() + ": modules.json: ";
  const Json modules =
      parse_json(checkpoint.side_file("modules.json").value_or("[]"), "modules.json");
  if (!modules.is_array()) fail("{}expected a list", place);
  for (const Json& each : modules) {
    const Config module(each, place);
    const std::string type = module.text("type");
    if (type.ends_with(".Normalize")) {
      normalises_ = true;
    } else if (type.ends_with(".Pooling")) {
      const std::string file = "1_Pooling/config.json";
      const std::optional<std::string> text = checkpoint.side_file(file);
      if (!text) fail("{} lacks {}, which its modules.json calls for", checkpoint.name(), file);
      read_mode(*text, fmt::format("{}: {}: ", checkpoint.name(), file));
    } else if (!type.ends_with(".Transformer")) {
      module.refuse("type", "Dojo supports only Transformer, Pooling and Normalize");
    }
  }
}

void Pooling::read_mode(const std::string& text, const std::string& place) {
  const Config config(parse_json(text, "the pooling's config.json"), place);
  const std::string first = "pooling_mode_cls_token";
  const std::string mean = "pooling_mode_mean_tokens";
  config.allow_only("pooling_mode", {"cls", "mean"});
  for (const std::string& name : config.names()) {
    if (name.starts_with("pooling_mode_") && name != first && name != mean)
      config.allow_only(name, {false});
  }
  takes_first_ = config.flag(first, config.text("pooling_mode", "mean") == "cls");
  if (takes_first_) config.allow_only(mean, {false});
}

std::vector<float> Pooling::pool(std::span<const float> vectors, std::size_t width) const {
  constexpr double kLeastNorm = 1e-12;
  if (vectors.empty()) fail("the text has no tokens");
  const std::size_t count = takes_first_ ? 1 : vectors.size() / width;
  std::vector<double> mean(width);
  for (std::size_t at = 0; at < count * width; ++at) {
    mean[at % width] += vectors[at] / static_cast<double>(count);
  }
  const double norm = std::sqrt(std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0));
  std::vector<float> pooled;
  pooled.reserve(width);
  for (const double value : mean) {
    pooled.push_back(static_cast<float>(normalises_ ? value / std::max(norm, kLeastNorm) : value));
  }
  return pooled;
}

}  // namespace dojo::language

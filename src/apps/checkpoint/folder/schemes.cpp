#include "apps/checkpoint/folder/schemes.h"

#include <algorithm>

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/input.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

bool is_unset(const Json& value) { return value.empty() || value == false; }

/// Refuses any member that is set, other than those in `known`, which has spaces between them.
void refuse_other_members(const Json& object, const std::string& known) {
  JsonField(object, "").expect(object.is_object(), "an object");
  const std::vector<std::string> names = words_of(known);
  for (const auto& item : object.items()) {
    if (!is_unset(item.value()) && std::ranges::count(names, item.key()) == 0) {
      fail("{} is not supported", in_quotes(item.key()));
    }
  }
}

/// A member that is unset passes.
void require_one_of(const Json& object, const std::string& name, const std::string& supported) {
  if (!object.contains(name) || is_unset(object.at(name))) return;
  const Json& value = object.at(name);
  const std::string text = value.is_string() ? value.get<std::string>() : json_text(value);
  const std::vector<std::string> words = words_of(supported);
  if (std::ranges::count(words, text) == 0) {
    fail("{} = {} is not supported; Dojo reads {}", name, in_quotes(text), listed(words));
  }
}

constexpr const char* kLayouts = "pack-quantized int-quantized naive-quantized mixed-precision";

Scheme read_scheme(const Json& group) {
  refuse_other_members(group, "targets weights format");
  require_one_of(group, "format", kLayouts);
  const JsonField field = JsonField(group, "")["weights"];
  const Json& weights = group.at("weights");
  refuse_other_members(weights,
                       "num_bits type symmetric strategy group_size actorder observer "
                       "observer_kwargs scale_dtype zp_dtype");
  require_one_of(weights, "type", "int");
  require_one_of(weights, "strategy", "group channel tensor");
  require_one_of(weights, "actorder", "weight static");
  if (field.has("symmetric") && !field["symmetric"].flag())
    fail("symmetric = false is not supported");
  Scheme scheme{.bits = static_cast<int>(field["num_bits"].whole_number(1, 64))};
  require_one_of(weights, "num_bits", "4 8");
  if (given(field, "group_size") && weights.at("group_size") != -1) {
    scheme.group = field["group_size"].whole_number(0);
  }
  return scheme;
}

std::set<Scheme> schemes_in(const Json& quantisation) {
  const JsonField root(quantisation, "");
  root["quant_method"].text();
  require_one_of(quantisation, "quant_method", "compressed-tensors");
  refuse_other_members(quantisation,
                       "quant_method config_groups format quantization_status ignore "
                       "global_compression_ratio version");
  require_one_of(quantisation, "format", kLayouts);
  require_one_of(quantisation, "quantization_status", "compressed frozen");
  root["config_groups"].expect(!root["config_groups"].members().empty(), "an object with members");
  std::set<Scheme> schemes;
  for (const auto& group : quantisation.at("config_groups").items()) {
    schemes.insert(within(printable(group.key()), [&] { return read_scheme(group.value()); }));
  }
  return schemes;
}

}  // namespace

std::set<Scheme> read_schemes(const Json& config) {
  constexpr std::size_t kMostSchemes = 64;
  if (given({config, ""}, "compression_config")) fail("compression_config is not supported");
  if (!given({config, ""}, "quantization_config")) return {};
  std::set<Scheme> schemes =
      within("quantization_config", [&] { return schemes_in(config.at("quantization_config")); });
  if (schemes.size() > kMostSchemes) fail("quantization_config has over {} schemes", kMostSchemes);
  return schemes;
}

Json describe_schemes(const std::map<Scheme, std::vector<std::string>>& modules) {
  Json groups = Json::object();
  for (const auto& [scheme, targets] : modules) {
    const Json weights = {{"num_bits", scheme.bits},
                          {"type", "int"},
                          {"symmetric", true},
                          {"strategy", "group"},
                          {"group_size", scheme.group}};
    const std::string name = fmt::format("group_{}", groups.size());
    groups[name] = {{"targets", targets}, {"weights", weights}, {"format", "pack-quantized"}};
  }
  return {{"quant_method", "compressed-tensors"},
          {"format", "pack-quantized"},
          {"quantization_status", "compressed"},
          {"config_groups", groups},
          {"ignore", Json::array()}};
}

}  // namespace dojo::checkpoint

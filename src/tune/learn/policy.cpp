#include "tune/learn/policy.h"

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"
#include "tune/store/machine.h"

namespace dojo::learn {
namespace {

/// It covers network.dojo and the meaning of each number of an embedding, too.
constexpr int kPolicyVersion = 1;
constexpr const char* kPolicyFormat = "dojo-policy";
constexpr std::size_t kLargestPolicy = std::size_t{64} << 20U;
/// Far beyond what training reaches, and far from where a product overflows.
constexpr float kLargestWeight = 1e6F;

constexpr std::string_view kBuiltInText =
#include "built_in_policy.json.inc"
    ;

/// With `float` for its numbers, so that they are written with no more digits than they have.
using PolicyJson = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool,
                                        std::int64_t, std::uint64_t, float>;

const PolicyJson& field_of(const PolicyJson& object, const char* name, PolicyJson::value_t type) {
  if (!object.contains(name) || object[name].type() != type) {
    fail("its '{}' is missing, or of the wrong type", name);
  }
  return object[name];
}

std::size_t count_in(const PolicyJson& object, const char* name) {
  return field_of(object, name, PolicyJson::value_t::number_unsigned);
}

Weights weights_in(const PolicyJson& document) {
  const auto is_weight = [](const PolicyJson& number) {
    return number.is_number() && std::abs(number.get<float>()) < kLargestWeight;
  };
  Weights weights;
  for (const auto& item : field_of(document, "weights", PolicyJson::value_t::object).items()) {
    const PolicyJson& numbers = item.value();
    if (!numbers.is_array() || !std::all_of(numbers.begin(), numbers.end(), is_weight)) {
      fail("its weights {} are not a list of moderate numbers", in_quotes(item.key()));
    }
    numbers.get_to(weights[item.key()]);
  }
  return Network(weights).weights();
}

Policy parse_policy(const std::string& text) {
  constexpr int kDeepest = 3;
  const auto limit_depth = [](int depth, PolicyJson::parse_event_t /*event*/,
                              PolicyJson& /*part*/) { return depth <= kDeepest; };
  const PolicyJson document = PolicyJson::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (!document.is_object()) fail("it is not a whole JSON object");
  if (!document.contains("format") || document["format"] != kPolicyFormat) {
    fail("it is not what `dojo learn` writes");
  }
  if (const std::size_t version = count_in(document, "version"); version != kPolicyVersion) {
    fail("it is of version {}, and this Dojo reads version {}", version, kPolicyVersion);
  }
  return {field_of(document, "encoder", PolicyJson::value_t::string), weights_in(document),
          count_in(document, "tasks"), count_in(document, "measurements")};
}

}  // namespace

Network Policy::network_for(const Embedding& embedding) const {
  Network network(weights);
  if (network.width() != 2 * embedding.size()) {
    fail(
        "the policy is for embeddings of {} numbers, and these have {}; `--policy none` starts "
        "without it",
        network.width() / 2, embedding.size());
  }
  return network;
}

std::optional<std::filesystem::path> usual_policy_file(const std::string& encoder) {
  const std::optional<std::filesystem::path> directory = cache_directory();
  if (!directory) return std::nullopt;
  // A model's name may hold anything.
  const std::size_t colon = encoder.find(':');
  const std::string suffix =
      colon == std::string::npos ? "" : "-" + content_hash(encoder).substr(0, 12);
  return *directory / "policies" / (encoder.substr(0, colon) + suffix + ".json");
}

Policy read_policy(const std::filesystem::path& file, const std::string& encoder) {
  const std::string text =
      file == kBuiltInPolicy ? std::string(kBuiltInText) : read_file(file, kLargestPolicy);
  try {
    Policy policy = parse_policy(text);
    if (policy.encoder != encoder) {
      fail("it is for the encoder {}, not {}", in_quotes(policy.encoder), in_quotes(encoder));
    }
    return policy;
  } catch (const Error& error) {
    fail("cannot use the policy {}: {}", file.string(), error.what());
  }
}

void require_room_for_policy(const std::filesystem::path& file, const Force& force) {
  if (!force.is_given && !is_replaceable(file, FileKind::Policy)) {
    fail(
        "cannot save the policy as {}: that exists, and is not a policy of version {}; name "
        "another file, or replace it with {}",
        file.string(), kPolicyVersion, force.spelling);
  }
  require_replaceable(file, FileKind::Policy, force);
}

void write_policy(const std::filesystem::path& file, const Policy& policy, const Force& force) {
  require_room_for_policy(file, force);
  const PolicyJson document{{"format", kPolicyFormat},
                            {"version", kPolicyVersion},
                            {"encoder", policy.encoder},
                            {"tasks", policy.tasks},
                            {"measurements", policy.measurements},
                            {"weights", policy.weights}};
  write_file(file, document.dump(-1, ' ', false, PolicyJson::error_handler_t::replace) + '\n');
}

}  // namespace dojo::learn

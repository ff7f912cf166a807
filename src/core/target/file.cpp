#include "core/target/file.h"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include <span>
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kTargetFormat = 1;
constexpr std::size_t kLargestTargetFile = std::size_t{1} << 20;

struct Limits {
  std::int64_t least = 1;
  std::int64_t most = std::int64_t{1} << 40;
  bool is_power_of_two = false;
};

using CostName = std::pair<const char*, double Costs::*>;
using CostNames = std::span<const CostName>;

constexpr CostName kCpuCosts[] = {
    {"store", &Costs::store},
    {"float_latency", &Costs::float_latency},
    {"loop_step", &Costs::loop_step},
    {"loop_exit", &Costs::loop_exit},
    {"joining_lanes", &Costs::joining_lanes},
    {"broadcast", &Costs::broadcast},
    {"transposed_vector", &Costs::transposed_vector},
    {"strided_lane", &Costs::strided_lane},
    {"gathered_lane", &Costs::gathered_lane},
    {"imperfect_overlap", &Costs::imperfect_overlap},
    {"l2_line", &Costs::l2_line},
    {"l3_line", &Costs::l3_line},
    {"memory_line", &Costs::memory_line},
    {"waking_threads", &Costs::waking_threads},
    {"l3_row", &Costs::l3_row},
    {"memory_row", &Costs::memory_row},
    {"written_line", &Costs::written_line},
    {"unhidden_fetch", &Costs::unhidden_fetch},
    {"control", &Costs::control},
    {"look_ahead", &Costs::look_ahead},
};
constexpr CostName kGpuCosts[] = {
    {"products_per_cycle", &Costs::products_per_cycle},
    {"shared_bytes_per_cycle", &Costs::shared_bytes_per_cycle},
    {"cache_bytes_per_cycle", &Costs::cache_bytes_per_cycle},
    {"memory_latency", &Costs::memory_latency},
};

/// Calls `visit(name, field, [limits])` on each field that applies to a target of this kind.
template <class SomeTarget, class Visitor>
void for_each_field(SomeTarget& target, Visitor& visit) {
  const Architecture architecture = target.instructions.architecture;
  if (target.is_gpu()) {
    visit("multiprocessors", target.multiprocessors, Limits{1, 4096});
    visit("block_threads", target.block_threads, Limits{32, 1024, true});
    visit("shared_bytes", target.shared_bytes, Limits{8 << 10, 1 << 20});
  } else {
    const bool has_any_width =
        architecture == Architecture::Portable || architecture == Architecture::RiscV;
    const Limits fixed{target.vector_bytes, target.vector_bytes};
    visit("vector_bytes", target.vector_bytes, has_any_width ? Limits{16, 64, true} : fixed);
    visit("vector_registers", target.vector_registers, Limits{8, 64});
    if (architecture == Architecture::Portable) visit("has_fma", target.has_fma);
    visit("has_cheap_masks", target.has_cheap_masks);
    if (architecture == Architecture::X86)
      visit("has_streaming_stores", target.has_streaming_stores);
    visit("operations_per_cycle", target.operations_per_cycle, Limits{1, 8});
    visit("loads_per_cycle", target.loads_per_cycle, Limits{1, 8});
    visit("cache_line_bytes", target.cache_line_bytes, Limits{target.vector_bytes, 256, true});
    visit("l1_bytes", target.l1_bytes, Limits{1 << 10});
    visit("l2_bytes", target.l2_bytes, Limits{target.l1_bytes});
    visit("l3_bytes", target.l3_bytes, Limits{target.l2_bytes});
    visit("threads", target.threads, Limits{1, 1024});
  }
  visit("costs", target.costs, target.is_gpu() ? CostNames(kGpuCosts) : CostNames(kCpuCosts));
  visit("compiler", target.compiler);
  visit("compiler_flags", target.compiler_flags);
  visit("runner", target.runner);
}

bool is_plain_text(const Json& value) {
  const auto is_control = [](unsigned char character) { return character < ' '; };
  return value.is_string() && !value.get_ref<const std::string&>().empty() &&
         std::ranges::none_of(value.get_ref<const std::string&>(), is_control);
}

/// Takes each field out of the document, so that what is left over is unknown.
class FieldReader {
 public:
  explicit FieldReader(Json document) : rest_(std::move(document)) {}

  template <class Number>
  void operator()(const char* name, Number& field, const Limits& limits) {
    const std::optional<Json> value = take(name);
    if (!value) {
      field = static_cast<Number>(std::max<std::int64_t>(field, limits.least));
      return;
    }
    const std::int64_t number = value->is_number_unsigned() ? value->get<std::int64_t>() : -1;
    if (number < limits.least || number > limits.most ||
        (limits.is_power_of_two && !std::has_single_bit(static_cast<std::uint64_t>(number)))) {
      if (limits.least == limits.most) fail("{} is always {} for this base", name, limits.least);
      fail("{} must be a {} from {} to {}", name,
           limits.is_power_of_two ? "power of two" : "whole number", limits.least, limits.most);
    }
    field = static_cast<Number>(number);
  }

  void operator()(const char* name, bool& field) {
    const Json value = take(name).value_or(Json(field));
    if (!value.is_boolean()) fail("{} must be true or false", name);
    field = value.get<bool>();
  }

  void operator()(const char* name, std::string& field) {
    const Json value = take(name).value_or(Json(field));
    if (!is_plain_text(value)) fail("{} must be given as one line of text", name);
    field = value.get<std::string>();
  }

  void operator()(const char* name, std::vector<std::string>& field) {
    const Json value = take(name).value_or(Json(field));
    if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_plain_text)) {
      fail("{} must be a list of words", name);
    }
    field = value.get<std::vector<std::string>>();
  }

  void operator()(const char* name, double& cost) {
    constexpr double kDearest = 1e6;
    const Json value = take(name).value_or(Json(cost));
    if (!value.is_number() || value.get<double>() <= 0 || value.get<double>() > kDearest) {
      fail("the cost {} must be a number above 0, and at most {:.0f}", name, kDearest);
    }
    cost = value.get<double>();
  }

  void operator()(const char* name, Costs& costs, CostNames names) {
    Json given = take(name).value_or(Json::object());
    if (!given.is_object()) fail("{} must be an object", name);
    FieldReader read(std::move(given));
    for (const auto& [cost, member] : names) {
      read(cost, costs.*member);
    }
    read.refuse_the_rest();
  }

  std::optional<Json> take(const char* name) {
    known_.emplace_back(name);
    if (!rest_.contains(name)) return std::nullopt;
    std::optional<Json> value(std::in_place, std::move(rest_[name]));
    rest_.erase(name);
    return value;
  }

  void refuse_the_rest() const {
    if (rest_.empty()) return;
    fail("there is no field {} for this base; it has {}", in_quotes(rest_.begin().key()),
         listed(known_));
  }

 private:
  Json rest_;
  std::vector<std::string> known_;
};

struct FieldWriter {
  template <class Field>
  void operator()(const char* name, const Field& field, const Limits& /*limits*/ = {}) {
    document[name] = field;
  }

  /// Only those that are not the usual ones, since bundles know a machine by this text.
  void operator()(const char* name, const Costs& costs, CostNames names) {
    const Costs usual;
    for (const auto& [cost, member] : names) {
      if (costs.*member != usual.*member) document[name][cost] = costs.*member;
    }
  }

  Json document;
};

Json parse_object(const std::string& text) {
  constexpr int kDeepest = 4;
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) fail("its values nest too deeply");
    return true;
  };
  try {
    Json document = Json::parse(text, limit_depth);
    if (!document.is_object()) fail("it must hold one JSON object");
    return document;
  } catch (const Json::exception& error) {
    const std::string cause = error.what();
    fail("it is not JSON: {}", printable(cause.substr(cause.find(' ') + 1)));
  }
}

Target target_from(const std::string& text, const std::string& default_name) {
  FieldReader read(parse_object(text));
  const std::optional<Json> version = read.take("version");
  if (!version || *version != kTargetFormat) {
    fail("this release reads \"version\": {}, and the file has {}", kTargetFormat,
         version ? printable(version->dump()) : "none");
  }
  std::string base;
  read("base", base);
  const std::string plain = base.substr(0, base.find('+'));
  if (is_target_file(base) || std::ranges::count(built_in_targets(), plain, &Target::name) == 0) {
    fail("base must be a built-in target, as `dojo targets` lists them, not {}", in_quotes(base));
  }
  Target target = target_named(base);
  target.name = default_name;
  read("name", target.name);
  for_each_field(target, read);
  read.refuse_the_rest();
  return target;
}

}  // namespace

Target read_target_file(const std::filesystem::path& path) {
  const std::string text = read_file(path, kLargestTargetFile);
  try {
    return target_from(text, path.stem().string());
  } catch (const Error& error) {
    fail("in the target file {}: {}", path.string(), error.what());
  }
}

std::string to_target_file(const Target& target) {
  FieldWriter write;
  write("version", kTargetFormat);
  write("base", name_with_extensions(target));
  for_each_field(target, write);
  return write.document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace dojo

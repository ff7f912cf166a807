#include "backend/emit/helpers.h"

#include <algorithm>
#include <map>

#include "backend/emit/text.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

struct Case {
  std::vector<std::string> conditions;
  std::string body;
};

struct Template {
  /// Each operation's arguments.
  std::map<std::string, std::vector<std::string>> operations;
  std::string comment;
  std::string signature;
  std::vector<Case> cases;
};

void add_operations(std::string_view list, Template& helper) {
  for (const std::string& entry : split(list, ' ')) {
    const std::size_t open = std::min(entry.find('('), entry.size());
    std::vector<std::string>& arguments = helper.operations[entry.substr(0, open)];
    if (open < entry.size())
      arguments = split(entry.substr(open + 1, entry.size() - open - 2), ',');
  }
}

void add_line(std::string_view line, std::vector<Template>& all) {
  if (line == "}") return;
  if (trimmed(line).starts_with("//@")) line = trimmed(line).substr(2);
  const std::string_view rest = line.substr(std::min(line.find(' '), line.size()));
  if (line.starts_with("@helper")) {
    if (all.empty() || !all.back().cases.empty()) all.emplace_back();
    add_operations(rest, all.back());
    return;
  }
  Template& helper = all.back();
  if (line.starts_with("@when") || line == "@else") {
    helper.cases.push_back({.conditions = split(rest, ' ')});
  } else if (!helper.cases.empty()) {
    helper.cases.back().body.append(line) += '\n';
  } else if (line.starts_with("/*") || line.starts_with(' ')) {
    helper.comment.append(line) += '\n';
  } else {
    helper.signature = trimmed(line.substr(0, line.rfind('{')));
  }
}

std::vector<Template> parse_templates() {
  using namespace c_text;
  std::vector<Template> all;
  for (std::string_view text :
       {wide, lanes, masks, arithmetic, conversions, memory, strides, exponentials, powers,
        sigmoids, trigonometry, runtime, teams, units, tiles, nibbles}) {
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      if (end > 0) add_line(text.substr(0, end), all);
      text.remove_prefix(end + 1);
    }
  }
  return all;
}

std::optional<Extension> extension_in(std::string_view condition) {
  if (!condition.starts_with('+')) return std::nullopt;
  const auto found =
      std::ranges::find(extension_table(), condition.substr(1), &ExtensionFacts::name);
  return found == extension_table().end() ? std::nullopt : std::optional(found->extension);
}

/// Nothing unless the condition names the instruction sets of processors.
std::optional<bool> has_instructions(std::string_view condition, const Target& target) {
  const bool is_x86 = target.is(Architecture::X86);
  if (condition == "x86") return is_x86;
  if (condition == "sse2") return is_x86 && !target.has(Feature::Avx2);
  if (condition == "avx") return target.has(Feature::Avx2);
  if (condition == "avx2") return target.has(Feature::Avx2) && !target.has(Feature::Avx512F);
  if (condition == "avx512") return target.has(Feature::Avx512F);
  if (condition == "neon") return target.is(Architecture::Arm);
  if (condition == "rvv") return target.is(Architecture::RiscV);
  if (const auto extension = extension_in(condition)) return target.extensions.contains(*extension);
  return std::nullopt;
}

bool holds(std::string_view condition, const Instance& instance, const Target& target) {
  if (condition.find('|') != std::string_view::npos) {
    return std::ranges::any_of(split(condition, '|'), [&](const std::string& alternative) {
      return holds(alternative, instance, target);
    });
  }
  if (condition.starts_with('!')) return !holds(condition.substr(1), instance, target);
  if (const auto answer = has_instructions(condition, target)) return *answer;
  if (condition == "fma") return target.has_fma;
  if (condition == "gpu") return target.is_gpu();
  if (condition == "cuda") return target.is(Architecture::Cuda);
  if (condition == "same") return instance.shapes.at(0) == instance.shapes.at(1);
  if (condition.starts_with("from:")) return instance.shapes.at(1).is(condition.substr(5), target);
  return instance.shapes.at(0).is(condition, target);
}

bool is_native(const Case& candidate) {
  return std::ranges::any_of(candidate.conditions, [](std::string_view condition) {
    const std::string_view first = condition.substr(0, condition.find('|'));
    return has_instructions(first, {}).has_value();
  });
}

/// The first case that holds among the native ones and, after it, among the others.
struct Choice {
  const Case* native = nullptr;
  const Case* portable = nullptr;
};

Choice choose(const Template& helper, const Instance& instance, const Target& target) {
  Choice choice;
  for (const Case& candidate : helper.cases) {
    const bool applies = std::ranges::all_of(candidate.conditions, [&](const std::string& each) {
      return holds(each, instance, target);
    });
    if (!applies) continue;
    if (!is_native(candidate)) return {choice.native, &candidate};
    if (choice.native == nullptr) choice.native = &candidate;
  }
  return choice;
}

std::string assemble(const Template& helper, const Choice& choice) {
  std::string text = (choice.native != nullptr ? choice.native : choice.portable)->body;
  if (choice.native != nullptr && choice.portable != nullptr) {
    text = fmt::format("#if DOJO_NATIVE\n{}#else\n{}#endif\n", text, choice.portable->body);
  }
  if (helper.signature.empty()) return text;
  text = fmt::format("{}{}{} {{\n{}}}\n", helper.comment,
                     helper.signature.starts_with("static") ? "" : "DOJO_INLINE ", helper.signature,
                     text);
  return choice.portable != nullptr ? text + "\n" : "#if DOJO_NATIVE\n" + text + "#endif\n\n";
}

void note_extensions(const Case& taken, Extensions& used) {
  for (const std::string& condition : taken.conditions) {
    if (const auto extension = extension_in(condition)) used.insert(*extension);
  }
}

std::string definition_of(Instance& instance, const Target& target, Extensions& used) {
  static const std::vector<Template> kTemplates = parse_templates();
  for (const Template& helper : kTemplates) {
    const auto found = helper.operations.find(instance.operation);
    if (found == helper.operations.end()) continue;
    const Choice choice = choose(helper, instance, target);
    if (choice.native == nullptr && choice.portable == nullptr) continue;
    if (choice.native != nullptr) note_extensions(*choice.native, used);
    instance.arguments = found->second;
    return expand(assemble(helper, choice), instance, target);
  }
  internal_error("no C template makes " + instance.name());
}

/// The inverse of Instance::name(), given what follows the prefix.
Instance instance_named(std::string_view name) {
  std::vector<std::string> words = split(name, '_');
  Instance instance;
  while (const std::optional<Shape> shape = Shape::named(words.back())) {
    instance.shapes.insert(instance.shapes.begin(), *shape);
    words.pop_back();
  }
  instance.operation = joined(words, "_");
  return instance;
}

}  // namespace

std::string Helpers::type(const Shape& shape) {
  define({.operation = "type", .shapes = {shape}}, types_);
  return shape.name();
}

std::string Helpers::function(std::string_view operation, std::vector<Shape> shapes) {
  const Instance instance{.operation = std::string(operation), .shapes = std::move(shapes)};
  define(instance, functions_);
  return instance.name();
}

std::vector<std::string> Helpers::names_of_this_target() const {
  std::vector<std::string> names;
  for (const std::string& name : defined_) {
    const Instance instance = instance_named(name.substr(name.find('_') + 1));
    if (instance.operation != "type") {
      names.push_back(name);
    } else if (instance.shapes.front().lanes() > 1) {
      names.push_back(instance.shapes.front().name());
    }
  }
  return names;
}

void Helpers::define(Instance instance, std::string& section) {
  if (!defined_.insert(instance.name()).second) return;
  const std::string definition = definition_of(instance, target_, extensions_);
  define_names_in(definition);
  section += definition;
}

void Helpers::define_names_in(std::string_view text) {
  constexpr std::string_view kPrefix = "dojo_";
  while (!text.empty()) {
    const std::size_t length =
        std::ranges::find_if_not(text, is_identifier_character) - text.begin();
    const std::string_view word = text.substr(0, length);
    // The prelude has the tests of the processor.
    if (word.starts_with(kPrefix) && !word.starts_with("dojo_has_"))
      define(instance_named(word.substr(kPrefix.size())), functions_);
    if (const std::optional<Shape> shape = Shape::named(word)) type(*shape);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

}  // namespace dojo::emit

#include "apps/tokenizer/read/pipeline.h"

#include <map>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

constexpr std::size_t kMostGrowth = 4096;

/// GPT-2's, which ByteLevel implies.
constexpr TextView kByteLevelPattern =
    UR"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
/// Digits knows those of Unicode 17, which `\p{N}` does not.
constexpr TextView kDigitPattern = U"[\\p{N}\U00011DE0-\U00011DE9\U00016FF4-\U00016FF6]";

using Steps = std::vector<Step>;
using Behavior = Splitter::Behavior;

Step split_on(const RegexSyntax& pattern, Behavior behavior) {
  return {.kind = Step::Kind::kSplit,
          .splitter = Splitter{.behavior = behavior, .regex = Regex(pattern)}};
}

Step split_on(bool (*is_delimiter)(char32_t), Behavior behavior) {
  return {.kind = Step::Kind::kSplit,
          .splitter = Splitter{.behavior = behavior, .is_delimiter = is_delimiter}};
}

struct Replacement {
  std::string pattern;
  std::string content;
};

Replacement read_replacement(const Component& replace) {
  replace.allow_only({"pattern", "content"});
  const Component pattern = replace.part("pattern");
  pattern.allow_only({"String"});
  if (pattern.short_text("String").empty()) pattern.refuse("an empty pattern");
  return {pattern.short_text("String"), replace.short_text("content")};
}

std::string read_prepend_scheme(const Component& metaspace) {
  metaspace.allow_only({"replacement", "str_rep", "add_prefix_space", "prepend_scheme", "split"});
  const bool adds_space = metaspace.flag("add_prefix_space", true);
  if (!metaspace.has("prepend_scheme")) return adds_space ? "always" : "never";
  const JsonField field = metaspace["prepend_scheme"];
  std::string scheme = field.text();
  field.expect(scheme == "always" || scheme == "first" || scheme == "never",
               "always, first or never");
  field.expect(adds_space || scheme == "never", "never, since add_prefix_space is false");
  return scheme;
}

Steps bert_normalizer_steps(const Component& bert) {
  bert.allow_only({"clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
  const bool lowers = bert["lowercase"].flag();
  Steps steps;
  if (bert["clean_text"].flag()) steps.push_back({Step::Kind::kCleanForBert});
  if (bert["handle_chinese_chars"].flag()) steps.push_back({Step::Kind::kSpaceChinese});
  if (bert.flag("strip_accents", lowers)) steps.push_back({Step::Kind::kStripAccents});
  if (lowers) steps.push_back({Step::Kind::kLowerCase});
  return steps;
}

Steps normalizer_steps(const Component& normalizer) {
  const std::string type = normalizer.type();
  if (type == "BertNormalizer") return bert_normalizer_steps(normalizer);
  if (type == "Replace") {
    const auto [pattern, content] = read_replacement(normalizer);
    return {Step{Step::Kind::kReplace, from_utf8(pattern), from_utf8(content)}};
  }
  if (type == "Prepend") {
    normalizer.allow_only({"prepend"});
    return {Step{Step::Kind::kPrepend, Text{}, from_utf8(normalizer.short_text("prepend"))}};
  }
  const std::map<std::string, Step::Kind> plain_kinds{
      {"NFC", Step::Kind::kNfc}, {"NFD", Step::Kind::kNfd}, {"Lowercase", Step::Kind::kLowerCase}};
  if (!plain_kinds.contains(type)) normalizer.refuse_type();
  normalizer.allow_only({});
  return {Step{plain_kinds.at(type)}};
}

void allow_byte_level_settings(const Component& byte_level) {
  byte_level.allow_only({"add_prefix_space", "trim_offsets", "use_regex"});
}

Steps byte_level_steps(const Component& byte_level) {
  allow_byte_level_settings(byte_level);
  Steps steps;
  if (byte_level["add_prefix_space"].flag()) steps.push_back({Step::Kind::kPrepend, U" ", U" "});
  if (byte_level.flag("use_regex", true)) {
    steps.push_back(split_on(parse_regex(kByteLevelPattern), Behavior::kIsolated));
  }
  steps.push_back({Step::Kind::kToBytes});
  return steps;
}

Steps metaspace_steps(const Component& metaspace) {
  const std::string scheme = read_prepend_scheme(metaspace);
  const Text mark = from_utf8(metaspace.character("replacement"));
  Steps steps{Step{Step::Kind::kReplace, U" ", mark}};
  if (scheme == "always") steps.push_back({Step::Kind::kPrepend, mark, mark});
  if (scheme == "first") steps.push_back({Step::Kind::kPrependToFirst, mark, mark});
  if (metaspace.flag("split", true)) {
    steps.push_back(split_on(literal_regex(mark), Behavior::kMergedWithNext));
  }
  return steps;
}

Behavior read_behavior(const Component& split) {
  const std::map<std::string, Behavior> behaviors{
      {"Isolated", Behavior::kIsolated},
      {"Removed", Behavior::kRemoved},
      {"MergedWithPrevious", Behavior::kMergedWithPrevious},
      {"MergedWithNext", Behavior::kMergedWithNext},
      {"Contiguous", Behavior::kContiguous}};
  const std::string name = split["behavior"].text();
  if (!behaviors.contains(name)) split.refuse("the behavior " + in_quotes(name));
  return behaviors.at(name);
}

Step split_step(const Component& split) {
  split.allow_only({"pattern", "behavior", "invert"});
  const Component pattern = split.part("pattern");
  const bool is_regex = pattern.has("Regex");
  const std::string form = is_regex ? "Regex" : "String";
  pattern.allow_only({form});
  const Text text = from_utf8(pattern[form].text());
  const Behavior behavior = read_behavior(split);
  const bool is_inverted = split.flag("invert", false);
  try {
    Step step = split_on(is_regex ? parse_regex(text) : literal_regex(text), behavior);
    step.splitter.is_inverted = is_inverted;
    return step;
  } catch (const Error& error) {
    fail("{}: {}", pattern.path(), error.what());
  }
}

Steps pre_tokenizer_steps(const Component& pre_tokenizer) {
  const std::string type = pre_tokenizer.type();
  if (type == "ByteLevel") return byte_level_steps(pre_tokenizer);
  if (type == "Metaspace") return metaspace_steps(pre_tokenizer);
  if (type == "Split") return {split_step(pre_tokenizer)};
  if (type == "Digits") {
    pre_tokenizer.allow_only({"individual_digits"});
    const bool isolates = pre_tokenizer["individual_digits"].flag();
    const Behavior behavior = isolates ? Behavior::kIsolated : Behavior::kContiguous;
    return {split_on(parse_regex(kDigitPattern), behavior)};
  }
  if (type != "BertPreTokenizer") pre_tokenizer.refuse_type();
  pre_tokenizer.allow_only({});
  return {split_on(is_whitespace, Behavior::kRemoved),
          split_on(is_bert_punctuation, Behavior::kIsolated)};
}

/// Returns false if the component is not one that respells tokens.
bool read_respelling(const Component& component, Decoder& decoder) {
  const std::string type = component.type();
  if (type == "Replace") {
    Replacement replacement = read_replacement(component);
    decoder.respelling = Decoder::Respelling::kReplace;
    decoder.pattern = std::move(replacement.pattern);
    decoder.content = std::move(replacement.content);
  } else if (type == "Metaspace") {
    decoder.respelling = Decoder::Respelling::kMetaspace;
    decoder.pattern = component.character("replacement");
    decoder.content = read_prepend_scheme(component) == "never" ? " " : "";
  } else if (type == "WordPiece") {
    component.allow_only({"prefix", "cleanup"});
    decoder.respelling = Decoder::Respelling::kWordPiece;
    decoder.pattern = component.short_text("prefix");
    decoder.cleans_up = component["cleanup"].flag();
  }
  return decoder.respelling != Decoder::Respelling::kNone;
}

void read_strip(const Component& strip, Decoder& decoder) {
  strip.allow_only({"content", "start", "stop"});
  if (strip["stop"].whole_number(0) != 0) strip.refuse("stripping the end");
  decoder.stripped = strip.character("content");
  decoder.strip_count = strip["start"].whole_number(0);
}

}  // namespace

void read_steps(const Component& root, Description& description) {
  std::size_t growth = 1;
  const auto append = [&](Steps& all, const Component& component, Steps steps) {
    for (Step& step : steps) {
      growth *= growth_of(step);
      if (growth > kMostGrowth) {
        component.refuse(fmt::format("making a text over {} times as long", kMostGrowth));
      }
      step.name = component.type();
      all.push_back(std::move(step));
    }
  };
  for (const Component& component : root.flattened("normalizer", "normalizers")) {
    append(description.normalizer, component, normalizer_steps(component));
  }
  for (const Component& component : root.flattened("pre_tokenizer", "pretokenizers")) {
    append(description.pre_tokenizer, component, pre_tokenizer_steps(component));
  }
}

Decoder read_decoder(const Component& root) {
  if (!root.has("decoder")) return {.respelling = Decoder::Respelling::kSpaced};
  const std::vector<Component> components = root.flattened("decoder", "decoders");
  auto next = components.begin();
  const auto is_next = [&](std::string_view type) {
    return next != components.end() && next->type() == type;
  };

  Decoder decoder;
  if (next != components.end() && read_respelling(*next, decoder)) ++next;
  if (is_next("ByteLevel")) {
    allow_byte_level_settings(*next++);
    decoder.bytes = Decoder::Bytes::kByteLevel;
  } else if (is_next("ByteFallback")) {
    next++->allow_only({});
    decoder.bytes = Decoder::Bytes::kFallback;
  }
  const bool is_fused = is_next("Fuse") || decoder.bytes == Decoder::Bytes::kByteLevel;
  if (is_next("Fuse")) next++->allow_only({});
  if (is_fused && is_next("Strip")) read_strip(*next++, decoder);
  if (next != components.end()) next->refuse(in_quotes(next->type()) + " in this place");
  return decoder;
}

}  // namespace dojo::tokenizer

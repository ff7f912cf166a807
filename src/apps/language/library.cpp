#include "apps/language/library.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "apps/chat/turns.h"
#include "apps/language/prompter.h"
#include "apps/language/replaced.h"
#include "apps/tokenizer/c_source.h"
#include "language_c.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::language {
namespace {

std::string library_name_for(const std::string& model) {
  std::string name;
  for (const char letter : model) {
    name += is_identifier_character(letter) ? static_cast<char>(std::tolower(letter)) : '_';
  }
  return !name.empty() && std::isalpha(name.front()) != 0 ? name : "model_" + name;
}

std::string with_name(std::string_view text, const std::string& name) {
  std::string capitals = name;
  std::ranges::transform(name, capitals.begin(),
                         [](unsigned char each) { return std::toupper(each); });
  return replaced(replaced(std::string(text), "@NAME@", name), "@MACRO@", capitals);
}

/// All but letters and digits are escaped, so no text can end the literal.
std::string string_definition(std::string_view name, std::string_view text) {
  std::string literal;
  for (const unsigned char byte : text) {
    const bool is_safe = is_identifier_character(static_cast<char>(byte)) || byte == ' ';
    literal += is_safe ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return fmt::format("static const char dojo_{}[] = \"{}\";\n", name, literal);
}

/// It ends in -1.
std::string tokens_definition(std::string_view name, std::vector<Token> tokens) {
  tokens.push_back(-1);
  return fmt::format("static const int32_t dojo_{}[] = {{{}}};\n", name, fmt::join(tokens, ", "));
}

std::string template_tables(const std::optional<chat::Turns>& found) {
  const chat::Turns turns = found.value_or(chat::Turns{});
  const auto [before, after] = turns.around_system.value_or(std::pair<std::string, std::string>{});
  return fmt::format(
             "enum {{ DOJO_HAS_TEMPLATE = {:d}, DOJO_TAKES_SYSTEM = {:d}, DOJO_TRIMS = {:d} }};\n",
             found.has_value(), turns.around_system.has_value(), turns.trims_messages) +
         string_definition("opening", turns.opening) + string_definition("before_system", before) +
         string_definition("after_system", after) +
         string_definition("before_reply", turns.before_reply) +
         string_definition("after_reply", turns.after_reply);
}

std::string token_tables(const Prompter& prompter) {
  constexpr Token kText = -1;
  const std::vector<Token> around = prompter.tokenizer().with_special_tokens({kText});
  const auto text = std::ranges::find(around, kText);
  if (std::ranges::count(around, kText) != 1) fail("its post-processor repeats or drops the text");
  return fmt::format("enum {{ DOJO_TOKENS_BEFORE = {}, DOJO_TOKENS_AFTER = {} }};\n",
                     text - around.begin(), around.end() - text - 1) +
         tokens_definition("tokens_before", {around.begin(), text}) +
         tokens_definition("tokens_after", {text + 1, around.end()}) +
         tokens_definition("end_tokens", prompter.end_tokens());
}

std::string model_tables(const Blueprint& blueprint) {
  const Architecture& model = blueprint.architecture;
  const std::int64_t pages = pages_for(blueprint.context);
  const std::int64_t bytes_of_feature =
      model.cache_heads() * pages * kCachePanel * byte_size(blueprint.cache_type);
  std::vector<std::string> arrays;
  for (std::int64_t array = 0; array < 2 * model.layers(); ++array) {
    arrays.push_back(fmt::format("arrays[{}]", array));
  }
  return fmt::format(
      "enum {{ DOJO_LAYERS = {}, DOJO_CONTEXT = {}, DOJO_PAGES = {}, DOJO_VOCABULARY = {}, "
      "DOJO_CHUNK = {} }};\n"
      "#define DOJO_KEY_BYTES {}\n#define DOJO_VALUE_BYTES {}\n#define DOJO_CACHE(arrays) {}\n",
      model.layers(), blueprint.context, pages, model.vocabulary(), kChunkRows,
      bytes_of_feature * model.head_size, bytes_of_feature * model.sizes.at("RUNS") * kCachePanel,
      fmt::join(arrays, ", "));
}

std::optional<chat::Turns> turns_for(const Prompter& prompter, std::vector<std::string>& warnings) {
  try {
    if (prompter.has_template())
      return chat::turns_of(prompter.chat_template(), prompter.template_settings());
  } catch (const Error& error) {
    warnings.push_back(
        fmt::format("the library can continue a text, but not chat: {}", error.what()));
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> make_standalone(Blueprint& blueprint,
                                         const checkpoint::Checkpoint& checkpoint) {
  Options& options = blueprint.options;
  if (options.name.empty()) options.name = library_name_for(checkpoint.name());
  std::vector<std::string> warnings;
  if (blueprint.architecture.is_encoder) return warnings;
  try {
    const Prompter prompter(checkpoint);
    options.extra_source = tokenizer::c_source(prompter.tokenizer()) + token_tables(prompter) +
                           template_tables(turns_for(prompter, warnings)) +
                           model_tables(blueprint) + std::string(c_text::chat_sampling) +
                           std::string(c_text::chat_transcript) +
                           with_name(c_text::chat_session, options.name);
    options.extra_header = with_name(c_text::chat_header, options.name);
  } catch (const Error& error) {
    warnings.push_back(fmt::format("the library takes tokens, but no text: {}", error.what()));
  }
  return warnings;
}

}  // namespace dojo::language

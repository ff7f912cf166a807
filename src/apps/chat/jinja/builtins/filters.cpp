#include "apps/chat/jinja/builtins/filters.h"

#include "apps/chat/jinja/builtins/number_filters.h"
#include "apps/chat/jinja/builtins/sequence_filters.h"
#include "apps/chat/jinja/builtins/text_filters.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

Value default_filter(const Value& subject, const Arguments& arguments) {
  const auto [otherwise, replaces_false] = arguments.bind(0, "default_value", "boolean");
  const bool is_kept = is_set(replaces_false) ? subject.is_true() : !subject.is(Kind::kUndefined);
  if (is_kept) return subject;
  return otherwise ? *otherwise : Value::string(Text());
}

constexpr NamedBuiltin kDefaultFilters[] = {{"d", default_filter}, {"default", default_filter}};

}  // namespace

const NamedBuiltin& filter_named(std::string_view name) {
  const std::span<const NamedBuiltin> tables[] = {kDefaultFilters, sequence_filters(),
                                                  text_filters(), number_filters()};
  for (const std::span<const NamedBuiltin> table : tables) {
    if (const NamedBuiltin* filter = find_builtin(table, name)) return *filter;
  }
  fail("the filter {} is not supported", in_quotes(std::string(name)));
}

}  // namespace dojo::chat::jinja

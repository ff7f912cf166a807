#include "frontend/notation/scope.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "frontend/notation/source.h"
#include "support/suggest.h"

namespace dojo::notation {

std::string Symbol::kind() const {
  if (as<IndexName>() != nullptr) return "an index";
  if (as<SizeName>() != nullptr) return "a size";
  const View* view = as<View>();
  return view != nullptr && !view->shape.empty() ? "an array" : "a scalar";
}

Scope::Nested::Nested(Scope& scope, bool is_spliced) : scope_(scope), is_spliced_(is_spliced) {
  scope_.symbols_.emplace_back();
  scope_.live_.emplace_back();
}

Scope::Nested::~Nested() {
  for (const auto& [name, symbol] : scope_.symbols_.back()) {
    if (symbol.as<View>() != nullptr) scope_.ended_[name] = symbol.location;
  }
  scope_.symbols_.pop_back();
  if (is_spliced_) scope_.live_.rbegin()[1].merge(scope_.live_.back());
  scope_.live_.pop_back();
}

Scope::Hidden::Hidden(Scope& scope) : scope_(scope), hidden_(1) { hidden_.swap(scope_.symbols_); }

Scope::Hidden::~Hidden() { hidden_.swap(scope_.symbols_); }

const Symbol* Scope::find(const std::string& name) const {
  for (const auto& block : symbols_ | std::views::reverse) {
    if (const auto found = block.find(name); found != block.end()) return &found->second;
  }
  return nullptr;
}

const Symbol& Scope::get(const std::string& name, Location location,
                         const std::string& hint) const {
  if (const Symbol* symbol = find(name)) return *symbol;
  if (const auto ended = ended_.find(name); ended != ended_.end()) {
    fail_at(location, "'{}' was declared at {}, in a block that has ended; declare it before that",
            name, place(ended->second));
  }
  std::vector<std::string> candidates{"inf", "nan", "True", "False"};
  for (const auto& block : symbols_) {
    for (const auto& entry : block) {
      candidates.push_back(entry.first);
    }
  }
  std::ranges::reverse(candidates);  // Of equally near names, the innermost is the likeliest.
  const std::string suggestion = did_you_mean(name, candidates);
  fail_at(location, "unknown name '{}'{}", name, suggestion.empty() ? hint : suggestion);
}

void Scope::bind(const std::string& name, Symbol symbol) {
  if (const Symbol* earlier = find(name)) {
    const bool hides_index = symbol.as<IndexName>() != nullptr &&
                             earlier->as<IndexName>() != nullptr && !symbols_.back().contains(name);
    if (!hides_index) {
      fail_at(symbol.location, "'{}' already names {}, at {}", name, earlier->kind(),
              place(earlier->location));
    }
  }
  symbols_.back().emplace(name, std::move(symbol));
}

bool Scope::is_live(const std::string& name) const {
  return std::ranges::any_of(live_, [&](const Names& block) { return block.contains(name); });
}

std::string Scope::claim_unique(const std::string& wanted) {
  return *live_.back().insert(unique_.take(wanted)).first;
}

std::string Scope::claim_local(const std::string& wanted) {
  std::string name = wanted;
  for (int suffix = 2; is_live(name); ++suffix) {
    name = wanted + "_" + std::to_string(suffix);
  }
  return *live_.back().insert(name).first;
}

}  // namespace dojo::notation

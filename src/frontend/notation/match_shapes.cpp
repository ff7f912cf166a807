#include "frontend/notation/match_shapes.h"

#include "core/ir/print.h"
#include "frontend/notation/source.h"

namespace dojo::notation {
namespace {

/// One dimension, in the callee's sizes and in the caller's.
struct Equation {
  Index wanted;
  Index given;
  const Passed* passed = nullptr;
  std::size_t position = 0;
};

std::vector<Equation> equations_of(const std::vector<Passed>& passed) {
  std::vector<Equation> equations;
  for (const Passed& each : passed) {
    for (std::size_t i = 0; i < each.shape.size(); ++i) {
      equations.push_back({each.parameter->buffer.shape[i], each.shape[i], &each, i});
    }
  }
  return equations;
}

class Matcher {
 public:
  Matcher(Budget& budget, Substitution& sizes) : budget_(budget), sizes_(sizes) {}

  /// Solves for a size, if the equation is linear in the only one that it leaves open.
  bool solve(const Equation& equation) {
    const Location location = equation.passed->location;
    budget_.copy(equation.wanted, location);
    Names open = variables_of(equation.wanted);
    std::erase_if(open, [&](const std::string& name) { return sizes_.contains(name); });
    if (open.size() != 1) return false;

    // The caller may have a size of the same name, but none of this one.
    const std::string placeholder = "?";
    const std::string& name = *open.begin();
    sizes_[name] = Index::variable(placeholder);
    const Index wanted = budget_.copy(equation.wanted, location, sizes_);
    sizes_.erase(name);
    const std::optional<Index> stride = stride_of(wanted, placeholder);
    if (!stride) return false;
    const Index offset = substitute(wanted, {{placeholder, 0}});
    const std::optional<Index> value = divide_exactly(equation.given - offset, *stride);
    if (!value) return false;
    sizes_[name] = *value;
    sources_[name] = location;
    return true;
  }

  void verify(const Equation& equation, const std::string& callee) const {
    const Location location = equation.passed->location;
    const Index wanted = budget_.copy(equation.wanted, location, sizes_);
    if (wanted == equation.given) return;
    std::string causes;
    for (const std::string& name : variables_of(equation.wanted)) {
      if (!sources_.contains(name)) continue;
      causes += fmt::format("; the shape at {} makes its {} equal {}", place(sources_.at(name)),
                            name, to_text(sizes_.at(name)));
    }
    const Parameter& parameter = *equation.passed->parameter;
    fail_at(location,
            "shapes disagree: dimension {} is {} here, but '{}' wants {} for '{}' at {}{}",
            equation.position, to_text(equation.given), callee, to_text(wanted),
            parameter.buffer.name, place(parameter.location), causes);
  }

 private:
  Budget& budget_;
  Substitution& sizes_;
  /// Where the shape that fixed each size was passed.
  std::map<std::string, Location> sources_;
};

}  // namespace

void match_shapes(const Program& callee, const std::vector<Passed>& passed, Location call,
                  Budget& budget, Substitution& sizes) {
  const std::vector<Equation> equations = equations_of(passed);
  Matcher matcher(budget, sizes);
  for (bool progress = true; progress;) {
    progress = false;
    for (const Equation& equation : equations) {
      progress = matcher.solve(equation) || progress;
    }
  }
  for (const std::string& name : callee.sizes) {
    if (sizes.contains(name)) continue;
    fail_at(call, "the size {} of '{}' does not follow from the shapes in this call", name,
            callee.name);
  }
  for (const Equation& equation : equations) {
    matcher.verify(equation, callee.name);
  }
  for (const auto& [name, value] : sizes) {
    if (value.as_constant().value_or(0) >= 0) continue;
    fail_at(call, "this call makes the size {} of '{}' negative: {}", name, callee.name,
            to_text(value));
  }
}

}  // namespace dojo::notation

// The leaves of expressions: loads, with every kind of subscript.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "property/expressions.h"

namespace dojo::property {
namespace {

/// A different one of the axes for each dimension, where there is one of that extent.
std::optional<Axes> matching_axes(const std::vector<Extent>& shape, Axes axes, bool may_repeat) {
  Axes matched;
  for (const Extent& extent : shape) {
    const auto found = std::ranges::find(axes, extent, &Axis::extent);
    if (found == axes.end()) return std::nullopt;
    matched.push_back(*found);
    if (!may_repeat) axes.erase(found);
  }
  return matched;
}

}  // namespace

bool Expressions::suits(const Tensor& tensor, const Wanted& wanted) const {
  return tensor.estimate.is_exact() || (!wanted.exact && is_float(wanted.type));
}

Type Expressions::stored_type(Type type) {
  const Type usual = draft_.number_type();
  return compute_type(usual) == type || random_.percent(30) ? usual : type;
}

Value Expressions::loaded(const Tensor& tensor, const Subscripts& subscripts, Type type) {
  Value value{subscripted(tensor.name, subscripts.texts), compute_type(tensor.type),
              tensor.estimate};
  value = converted(value, type);
  if (subscripts.guards.empty()) return value;
  value.text = fmt::format("({} if {} else 0)", value.text, fmt::join(subscripts.guards, " and "));
  value.estimate.masked = true;
  return value;
}

void Expressions::add_subscript(const Axis& axis, const Axes& scope, Subscripts& subscripts) {
  const auto text = [&](const char* pattern) {
    return fmt::format(fmt::runtime(pattern), axis.name, axis.extent.text);
  };
  const int roll = random_.below(100);
  if (roll < 77) {
    subscripts.texts.push_back(axis.name);
  } else if (roll < 79) {
    subscripts.texts.push_back(data_index(scope) + " % " + axis.extent.text);
  } else if (roll < 80) {
    const std::string index = data_index(scope);
    subscripts.texts.push_back(index);
    subscripts.guards.push_back(fmt::format("0 <= {} < {}", index, axis.extent.text));
  } else if (roll < 88) {
    subscripts.texts.push_back(text(roll < 84 ? "{0} - 1" : "{0} + 2"));
    subscripts.guards.push_back(text(roll < 84 ? "{0} > 0" : "{0} + 2 < {1}"));
  } else {
    subscripts.texts.push_back(
        text(random_.pick({"{1} - 1 - {0}", "{1} - 1 - {0}", "({0} + 1) % {1}", "({0} - 1) % {1}",
                           "max({0} - 1, 0)", "min({0} + 1, {1} - 1)", "{0} // 2", "0"})));
  }
}

std::string Expressions::data_index(const Axes& scope) {
  return tamed(leaf({scope, Type::I64, 0, true})).text;
}

Value Expressions::leaf(const Wanted& wanted) {
  if (!wanted.scope.empty() && random_.percent(6)) {
    const Axis axis = random_.pick(wanted.scope);
    const Estimate estimate{static_cast<double>(axis.extent.largest())};
    const std::string& name = random_.percent(80) ? axis.name : axis.extent.text;
    return {fmt::format("{}({})", type_name(wanted.type), name), wanted.type, estimate};
  }
  if (!draft_.has_room_for_input() || random_.percent(75)) {
    // Mostly the latest tensors, so that statements feed each other. A load may add to the list.
    for (const Tensor& tensor : draft_.readable | std::views::reverse) {
      const bool fits = matching_axes(tensor.shape, wanted.scope, true).has_value();
      if (fits && suits(tensor, wanted) && random_.percent(60)) return load(Tensor(tensor), wanted);
    }
  }
  return load_new_input(wanted);
}

Value Expressions::load(const Tensor& tensor, const Wanted& wanted) {
  Axes scope = wanted.scope;
  if (random_.percent(30)) random_.shuffle(scope);
  auto axes = matching_axes(tensor.shape, scope, false);
  if (!axes) axes = matching_axes(tensor.shape, scope, true);
  Subscripts subscripts;
  for (const Axis& axis : axes.value()) {
    add_subscript(axis, scope, subscripts);
  }
  return loaded(tensor, subscripts, wanted.type);
}

Value Expressions::load_over(const Axes& axes, const Wanted& wanted) {
  for (const Tensor& tensor : draft_.readable | std::views::reverse) {
    const bool fits =
        tensor.shape.size() == axes.size() && matching_axes(tensor.shape, axes, false).has_value();
    if (fits && suits(tensor, wanted) && random_.percent(80)) {
      return load(Tensor(tensor), {axes, wanted.type});
    }
  }
  return load_new_input({axes, wanted.type, 1});
}

/// With a depth, it uses every index in scope.
Value Expressions::load_new_input(const Wanted& wanted) {
  Axes axes = wanted.scope;
  if (random_.percent(40)) random_.shuffle(axes);
  if (wanted.depth <= 0) std::erase_if(axes, [&](const Axis&) { return random_.percent(25); });
  std::vector<Extent> shape;
  Subscripts subscripts;
  const auto add = [&](const Extent& dimension, const std::string& subscript) {
    shape.push_back(dimension);
    subscripts.texts.push_back(subscript);
  };
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto& [name, extent] = axes[i];
    const int roll = random_.below(100);
    if (roll < 8 && i + 1 < axes.size()) {
      const Axis& next = axes[++i];
      const Extent stride = roll < 5 ? draft_.constant(roll < 4 ? 1 : 2) : next.extent;
      add(roll < 5 ? stride * extent + next.extent : stride * extent,
          fmt::format("{} * {} + {}", stride.text, name, next.name));
    } else if (roll >= 96) {
      const Extent last = draft_.extent_within(axes);
      add(last + draft_.constant(1), draft_.add_indices({extent}, last) + "[" + name + "]");
    } else if (roll >= 92) {
      add(draft_.constant(roll % 2 + 2) * extent, fmt::format("{} * {} + 1", roll % 2 + 2, name));
    } else if (roll >= 90) {
      add(draft_.constant(4), fmt::format("({} - 1) % 4", name));
    } else if (roll >= 86) {
      add(extent + draft_.constant(2), fmt::format("{} + {}", name, roll % 3));
    } else {
      shape.push_back(extent);
      add_subscript(axes[i], wanted.scope, subscripts);
    }
  }
  return loaded(draft_.add_input(stored_type(wanted.type), shape), subscripts, wanted.type);
}

}  // namespace dojo::property

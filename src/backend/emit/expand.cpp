#include "backend/emit/expand.h"

#include <cctype>

#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

/// Evaluates `2 * 3 + 3 / 8` and the like.
int evaluate_sum(std::string_view text) {
  const std::vector<std::string> tokens = split(text, ' ');
  int sum = 0;
  int term = std::stoi(tokens.front());
  for (std::size_t at = 1; at < tokens.size(); at += 2) {
    const int number = std::stoi(tokens.at(at + 1));
    switch (tokens[at].front()) {
      case '*': term *= number; break;
      case '/': term /= number; break;
      case '%': term %= number; break;
      default: sum += term; term = tokens[at] == "-" ? -number : number;
    }
  }
  return sum + term;
}

std::vector<std::string> for_each_lane(std::string_view text, int lanes) {
  std::vector<std::string> copies(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    for (const char character : text) {
      copies[lane] += character == '#' ? std::to_string(lane) : std::string(1, character);
    }
  }
  return copies;
}

std::string indices(std::string_view sum, int lanes) {
  std::vector<std::string> numbers = for_each_lane(sum, lanes);
  for (std::string& number : numbers) {
    number = std::to_string(evaluate_sum(number));
  }
  return joined(numbers);
}

/// `arguments` are the result's name, the variable and the coefficients.
std::string horner(const std::vector<std::string>& arguments, const Shape& shape) {
  std::string text =
      fmt::format("{0} {1} = dojo_splat_{0}({2})", shape.name(), arguments.at(0), arguments.at(2));
  for (std::size_t at = 3; at < arguments.size(); ++at) {
    text += fmt::format(";\n  {1} = dojo_fma_{0}({1}, {2}, dojo_splat_{0}({3}))", shape.name(),
                        arguments[0], arguments[1], arguments[at]);
  }
  return text;
}

class Expander {
 public:
  Expander(const Instance& instance, const Target& target) : instance_(instance), target_(target) {}

  std::string expand(std::string_view text) const {
    std::string result;
    for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
      result += text.substr(0, at);
      text.remove_prefix(at + 1);
      result += take_replacement(text);
    }
    return result.append(text);
  }

 private:
  /// Consumes what follows a dollar sign.
  std::string take_replacement(std::string_view& text) const {
    if (std::isdigit(text.front()) != 0) {
      const std::size_t number = text.front() - '1';
      text.remove_prefix(1);
      return expand(instance_.arguments.at(number));
    }
    const std::size_t brace = text.front() == '{' ? 1 : 0;
    std::size_t end = brace;
    while (end < text.size() && std::isalpha(text[end]) != 0) {
      ++end;
    }
    if (const auto value = variable(text.substr(brace, end - brace))) {
      text.remove_prefix(end + brace);
      return *value;
    }
    const std::size_t open = text.find('(');
    const std::size_t close = closing_parenthesis(text, open);
    const std::string result =
        form(text.substr(0, open), expand(text.substr(open + 1, close - open - 1)));
    text.remove_prefix(close + 1);
    return result;
  }

  static std::size_t closing_parenthesis(std::string_view text, std::size_t open) {
    int nesting = 0;
    for (std::size_t at = open; at < text.size(); ++at) {
      if (text[at] == '(') ++nesting;
      if (text[at] == ')' && --nesting == 0) return at;
    }
    internal_error(fmt::format("a C template has the unknown variable ${}", text.substr(0, 20)));
  }

  std::optional<std::string> variable(std::string_view name) const {
    if (name == "name") return instance_.name();
    if (name == "op") return instance_.operation;
    if (!name.starts_with('S')) return instance_.shapes.at(0).variable(name, target_);
    return instance_.shapes.at(1).variable(name == "S" ? "T" : name.substr(1), target_);
  }

  std::string form(std::string_view word, const std::string& inside) const {
    const Shape& shape = instance_.shapes.at(0);
    if (word == "each") return joined(for_each_lane(inside, shape.lanes()));
    if (word == "indices") return indices(inside, shape.lanes());
    if (word == "horner") return horner(split(inside, ','), shape);
    if (word == "either") return split(inside, ',').at(shape.is("f32", target_) ? 0 : 1);
    return fmt::format("dojo_{}_{}({})", word, shape.name(), inside);
  }

  const Instance& instance_;
  const Target& target_;
};

}  // namespace

std::string Instance::name() const {
  std::string result = "dojo_" + operation;
  for (const Shape& shape : shapes) {
    result += "_" + shape.name();
  }
  return result;
}

std::string expand(std::string_view text, const Instance& instance, const Target& target) {
  return Expander(instance, target).expand(text);
}

}  // namespace dojo::emit

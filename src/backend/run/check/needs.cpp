#include "backend/run/check/needs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/analysis/uses.h"
#include "core/ir/control.h"
#include "core/ir/traverse.h"

namespace dojo::check {
namespace {

/// Products of values beyond this would overflow.
constexpr double kFarthestLandmark = 1e13;
constexpr double kUsualMagnitude = 4;

bool is_whole_constant(const Expr& value) {
  const auto* constant = value.as<Constant>();
  return constant != nullptr && constant->real == std::floor(constant->real);
}

bool is_never_negative(const Apply& apply) {
  const std::vector<Expr>& operands = apply.operands;
  const auto* last = operands.back().as<Constant>();
  switch (apply.op) {
    case Op::Abs:
    case Op::Exp: return true;
    case Op::Mul: return operands[0] == operands[1];
    case Op::Pow: return last != nullptr && std::fmod(last->real, 2) == 0;
    case Op::Max: return last != nullptr && last->real >= 0;
    default: return false;
  }
}

bool is_diagonal(const Access& access) {
  const std::vector<Index>& subscripts = access.subscripts;
  return subscripts.size() >= 2 && subscripts.back() == subscripts[subscripts.size() - 2];
}

/// The array, if the index is one of its elements less another.
std::optional<std::string> array_of_difference(const Index& index) {
  std::map<std::int64_t, std::string> arrays;
  for (const Term& term : index.terms()) {
    const Atom& atom = term.factors.front();
    if (term.factors.size() > 1 || atom->kind != AtomKind::Data || !atom->data->as<Load>())
      return std::nullopt;
    arrays[term.coefficient] = atom->data->as<Load>()->access.buffer;
  }
  const bool is_difference = index.terms().size() == 2 && arrays.contains(1) &&
                             arrays.contains(-1) && arrays.at(1) == arrays.at(-1);
  return is_difference ? std::optional(arrays.at(1)) : std::nullopt;
}

/// The arrays that a value is made of, without those that only pick their elements.
Names arrays_of_value(const Expr& value) {
  const auto* load = value.as<Load>();
  return load != nullptr ? Names{load->access.buffer} : buffers_read(value);
}

class NeedFinder {
 public:
  explicit NeedFinder(const Program& program) : buffers_(buffers_of(program)) {
    for_each_stmt(program.body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>()) {
        values_.emplace(assign->target.buffer, assign->value);
      }
    });
    for (const Stmt& stmt : program.body) {
      for_each_expr(stmt, [&](const Expr& expr) {
        note_operation(expr);
        note_landmarks(expr);
      });
    }
    const std::vector<Use> uses = uses_in(program.body);
    std::ranges::for_each(uses, [&](const Use& use) { note_ranges(use); });
    std::ranges::for_each(uses, [&](const Use& use) { note_subscripts(use); });
    const Names read = buffers_read(program.body);
    for (const Use& use : uses) {
      const std::string& target = use.access.buffer;
      if (use.access.checked && !read.contains(target) && !program.parameter(target))
        note_test(use.access);
    }
  }

  const Needs& needs() const { return needs_; }

 private:
  void note_operation(const Expr& expr) {
    const auto* apply = expr.as<Apply>();
    if (apply == nullptr || !is_float(expr.type())) return;
    const bool is_root = apply->op == Op::Pow && !is_whole_constant(apply->operands[1]);
    if (apply->op == Op::Log || apply->op == Op::Sqrt || is_root) {
      want_positive(apply->operands[0]);
    }
    const auto* divisor = apply->op == Op::Div ? apply->operands[1].as<Load>() : nullptr;
    if (divisor != nullptr && is_diagonal(divisor->access)) {
      needs_.pivots.insert(divisor->access.buffer);
    }
  }

  void note_landmarks(const Expr& expr) {
    const auto* apply = expr.as<Apply>();
    if (apply == nullptr) return;
    const Op op = apply->op;
    const bool decides = is_comparison(op) || op == Op::Min || op == Op::Max || op == Op::IsNan;
    if ((!decides && op != Op::Add && op != Op::Sub) || buffers_read(expr).empty()) return;
    const bool is_equality = op == Op::Equal || op == Op::NotEqual;
    const bool tests_for_nan =
        op == Op::IsNan || (is_equality && apply->operands[0] == apply->operands[1]);
    needs_.tests_for_nan = needs_.tests_for_nan || tests_for_nan;
    needs_.has_rare_cases = needs_.has_rare_cases || tests_for_nan || is_equality;
    for (const Expr& operand : apply->operands) {
      const auto* constant = operand.as<Constant>();
      if (constant == nullptr) continue;
      const double size = std::abs(
          is_float(operand.type()) ? constant->real : static_cast<double>(constant->integer));
      if (!(size >= 1 / kFarthestLandmark && size <= kFarthestLandmark)) continue;
      needs_.landmarks.insert(size);
      const bool is_rare = size > kUsualMagnitude || size < 1 / kUsualMagnitude;
      needs_.has_rare_cases = needs_.has_rare_cases || (decides && is_rare);
    }
  }

  void want_positive(const Expr& expr) {
    if (const auto* load = expr.as<Load>()) {
      if (!needs_.positive.insert(load->access.buffer).second) return;
      const auto [begin, end] = values_.equal_range(load->access.buffer);
      for (auto value = begin; value != end; ++value) {
        want_positive(value->second);
      }
    } else if (const auto* cast = expr.as<Cast>()) {
      want_positive(cast->operand);
    } else if (const auto* reduce = expr.as<Reduce>()) {
      want_positive(reduce->body);
    } else if (const auto* apply = expr.as<Apply>(); apply != nullptr) {
      if (expr.type() == Type::Bool || is_never_negative(*apply)) return;
      for (const Expr& operand : apply->operands) {
        want_positive(operand);
      }
    }
  }

  /// Adds the integer arrays among `read`, and those from which they are computed.
  void add_sources(const Names& read, Names& sources) const {
    for (const std::string& buffer : read) {
      if (!is_integer(buffers_.at(buffer).type) || !sources.insert(buffer).second) continue;
      const auto [begin, end] = values_.equal_range(buffer);
      for (auto value = begin; value != end; ++value) {
        add_sources(buffers_read(value->second), sources);
      }
    }
  }

  Names sources_of(const Index& index) const {
    Names sources;
    add_sources(buffers_read(index), sources);
    return sources;
  }

  void limit(const Index& index, const Index& most, const Access& access) {
    if (const auto array = array_of_difference(index)) {
      IndexNeed& need = needs_.indices[*array];
      need.step_limits.push_back(most);
      if (need.sorted) return;
    }
    for (const Term& term : index.terms()) {
      for (const Atom& atom : term.factors) {
        limit(atom, most, access);
      }
    }
  }

  void limit(const Atom& atom, const Index& most, const Access& access) {
    if (atom->kind == AtomKind::Data) {
      Names sources;
      add_sources(arrays_of_value(*atom->data), sources);
      for (const std::string& source : sources) {
        IndexNeed& need = needs_.indices[source];
        need.limits.push_back(most);
        need.can_fail = need.can_fail || access.checked;
      }
    }
    // A clamp says best what is expected.
    std::vector<Index> limits;
    for (const Index& operand : atom->operands) {
      if (atom->kind == AtomKind::Min && !reads_data(operand)) limits.push_back(operand);
    }
    if (limits.empty()) limits.push_back(most);
    for (const Index& operand : atom->operands) {
      for (const Index& each : limits) {
        limit(operand, each, access);
      }
    }
  }

  /// A small one, as of a stencil, is left to narrower draws.
  void note_offset(const Index& subscript) {
    if (subscript.terms().size() != 1 || subscript.terms().front().coefficient != 1) return;
    const std::int64_t offset = -subscript.constant_term();
    if (static_cast<double>(std::abs(offset)) <= kUsualMagnitude) return;
    for (const std::string& source : sources_of(subscript)) {
      needs_.indices[source].offset = offset;
    }
  }

  void note_subscripts(const Use& use) {
    const Access& access = use.access;
    needs_.can_fail = needs_.can_fail || access.checked;
    for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
      const Index& dimension = buffers_.at(access.buffer).shape[axis];
      limit(access.subscripts[axis], dimension - 1, access);
      if (access.checked) note_offset(access.subscripts[axis]);
      for (const Range& range : use.ranges) {
        if (!depends_on(access.subscripts[axis], range.name)) continue;
        limit(range.start, dimension, access);
        limit(range.stop, dimension, access);
      }
    }
  }

  /// A store that is only a test, of a table in which the program marks the values that it has met.
  void note_test(const Access& test) {
    for (const Index& subscript : test.subscripts) {
      for_each_expr(subscript, [&](const Expr& part) {
        if (!part.as<Load>() || !values_.contains(part.as<Load>()->access.buffer)) return;
        for (const Index& place : part.as<Load>()->access.subscripts) {
          for (const std::string& source : sources_of(place)) {
            needs_.indices[source].distinct = true;
          }
        }
      });
    }
  }

  /// One element of an array less another, as the length of a range, is of a sorted array.
  void note_length(const Index& length) {
    std::array<Names, 2> sources;
    for (const Term& term : length.terms()) {
      sources[term.coefficient < 0 ? 1 : 0].merge(sources_of(Index(term.factors.front())));
    }
    for (const std::string& source : sources[0]) {
      if (sources[1].contains(source)) needs_.indices[source].sorted = true;
    }
  }

  void note_ranges(const Use& use) {
    for (const Range& range : use.ranges) {
      // Any array in a bound gets an entry, as even one with no limit must not be huge.
      for (const std::string& source : sources_of(range.start)) {
        needs_.indices[source];
      }
      for (const std::string& source : sources_of(range.stop)) {
        needs_.indices[source];
      }
      for (const std::string& source : sources_of(range.extent())) {
        if (sources_of(range.start).contains(source)) needs_.indices[source].sorted = true;
      }
      for_each_atom(range.stop, [&](const Atom& atom) {
        for (const Index& operand : atom->operands) {
          note_length(operand);
        }
      });
    }
  }

  Buffers buffers_;
  /// Every value assigned to each buffer.
  std::multimap<std::string, Expr> values_;
  Needs needs_;
};

}  // namespace

Needs needs_of(const Program& program) {
  Needs needs = NeedFinder(program).needs();
  needs.can_fail = needs.can_fail || has_raise(program.body);
  return needs;
}

}  // namespace dojo::check

#include "core/sparse/lower.h"

#include <algorithm>
#include <array>

#include "core/analysis/uses.h"
#include "core/sparse/storage.h"

namespace dojo::sparse {
namespace {

/// Reads that have been lowered have a third subscript.
bool is_of_matrix(const Access& access, const std::string& buffer) {
  return access.buffer == buffer && access.subscripts.size() == 2;
}

Expr with_read_replaced(const Expr& value, const Access& read, const Access& replacement) {
  return rewrite(value, [&](const Expr& part) {
    const auto* element = part.as<Load>();
    return element && element->access == read ? load(replacement, element->stored) : part;
  });
}

class BlockLowerer {
 public:
  BlockLowerer(const Program& program, const SparseArray& array)
      : program_(program),
        name_(array.name),
        taken_(names_of(program)),
        storage_(array, program.parameter(array.name)->buffer, taken_) {}

  Program run() {
    refuse_what_cannot_be_lowered();
    Block body = rewrite_stmts(program_.body, [&](const Stmt& stmt) {
      const auto* assign = stmt.as<Assign>();
      return assign && assign->target.buffer == name_ ? write_stored(stmt) : Block{stmt};
    });
    body = rewrite(body, [&](const Expr& part) { return sum_over_stored(part).value_or(part); });
    body = rewrite(body, [&](const Expr& part) {
      const auto* element = part.as<Load>();
      return element && is_of_matrix(element->access, name_) ? look_up(element->access) : part;
    });
    program_.body = storage_.preamble();
    append(program_.body, body);
    expand_parameter();
    return program_;
  }

 private:
  void refuse_what_cannot_be_lowered() const {
    for (const Use& use : uses_of(name_, program_.body)) {
      if (!use.access.checked) continue;
      fail_at(use.access.location,
              "'{}' is block-sparse, so its subscripts must be known to be in bounds", name_);
    }
    for_each_stmt(program_.body, [&](const Stmt& stmt) {
      if (stmt.as<Prefetch>() && stmt.as<Prefetch>()->access.buffer == name_)
        fail_at(stmt.location(), "'{}' is block-sparse, and cannot be prefetched", name_);
    });
  }

  void expand_parameter() {
    std::vector<Parameter>& parameters = program_.parameters;
    auto place = parameters.begin() + (program_.parameter(name_) - parameters.data());
    place->buffer = storage_.values();
    const Parameter columns{storage_.columns(), Role::Input, place->location, place->is_constant};
    const Parameter starts{storage_.starts(), Role::Input, place->location, place->is_constant};
    place = std::min(place + 1, std::ranges::find(parameters, Role::Result, &Parameter::role));
    parameters.insert(place, {columns, starts});
    if (const std::string* count = storage_.count().as_variable()) program_.sizes.push_back(*count);
  }

  /// The range whose index alone is the subscript, if it runs over the whole dimension.
  std::optional<std::size_t> sweeper(const std::vector<Range>& ranges, const Access& access,
                                     std::size_t dimension) const {
    const std::string* index = access.subscripts[dimension].as_variable();
    if (index == nullptr) return std::nullopt;
    const auto range =
        std::ranges::find(ranges, Range{*index, 0, storage_.dense().shape[dimension]});
    if (range == ranges.end()) return std::nullopt;
    return range - ranges.begin();
  }

  std::optional<Expr> sum_over_stored(const Expr& value) {
    const auto* sum = value.as<Reduce>();
    if (!sum || sum->reduction != Reduction::Sum) return std::nullopt;
    const std::optional<Access> factor = vanishing_factor(sum->body, name_);
    if (!factor) return std::nullopt;
    for (const std::size_t dimension : {1, 0}) {
      const auto position = sweeper(sum->ranges, *factor, dimension);
      if (!position) continue;
      const std::vector<Range> inner(sum->ranges.begin() + static_cast<std::ptrdiff_t>(*position),
                                     sum->ranges.end());
      if (!intersects(variables_of(factor->subscripts[1 - dimension]), names_of(inner)))
        return walked(*sum, *position, *factor, dimension);
    }
    return std::nullopt;
  }

  /// The sum, with the range at `position` cut down to the stored blocks along `dimension`.
  Expr walked(const Reduce& sum, std::size_t position, const Access& factor,
              std::size_t dimension) {
    const std::string& index = sum.ranges[position].name;
    const Index& line = factor.subscripts[1 - dimension];
    const Index side = storage_.side(1 - dimension);
    const std::string block = claim_name(index + ".block", taken_);
    const Walk walk = dimension == 1 ? storage_.along_row(floor_div(line, side), block)
                                     : storage_.along_column(floor_div(line, side), block);
    const Range terms{claim_name(index + ".term", taken_), 0,
                      storage_.extent_in(dimension, walk.crossing)};
    const Index term = Index::variable(terms.name);
    const Substitution values{{index, storage_.subscript(dimension, walk.crossing, term)}};

    std::vector<Range> ranges;
    for (const Range& range : sum.ranges) {
      if (range.name == index) ranges.push_back(walk.range);
      ranges.push_back(range.name == index ? terms : substitute(range, values));
    }
    const Access stored = dimension == 1 ? storage_.element(walk.slot, floor_mod(line, side), term)
                                         : storage_.element(walk.slot, term, floor_mod(line, side));
    return reduce(Reduction::Sum, ranges,
                  substitute(with_read_replaced(sum.body, factor, stored), values));
  }

  /// Searches the element's block row.
  Expr look_up(const Access& access) {
    const Index& row = access.subscripts[0];
    const Index& column = access.subscripts[1];
    const Index height = storage_.side(0);
    const Index width = storage_.side(1);
    const Walk walk =
        storage_.along_row(floor_div(row, height), claim_name(name_ + ".block", taken_));
    const Expr is_here =
        operate(Op::Equal, {index_value(walk.crossing), index_value(floor_div(column, width))});
    const Expr stored =
        load(storage_.element(walk.slot, floor_mod(row, height), floor_mod(column, width)),
             storage_.values().type);
    const Expr zero = integer_constant(0, stored.type());
    return reduce(Reduction::Sum, {walk.range}, operate(Op::Select, {is_here, stored, zero}));
  }

  Block write_stored(const Stmt& stmt) {
    const Assign& whole = *stmt.as<Assign>();
    const std::array sweepers{sweeper(whole.ranges, whole.target, 0),
                              sweeper(whole.ranges, whole.target, 1)};
    if (!sweepers[0] || !sweepers[1] || sweepers[0] == sweepers[1]) {
      fail_at(stmt.location(),
              "'{0}' is block-sparse, so it is assigned whole, as in {0}[i, j] =", name_);
    }
    Assign stored = whole;
    stored.ranges = {{claim_name(name_ + ".slot", taken_), 0, storage_.count()}};
    const Index slot = Index::variable(stored.ranges.front().name);
    Substitution values;
    for (const std::size_t dimension : {0, 1}) {
      const std::string& index = whole.ranges[*sweepers[dimension]].name;
      stored.ranges.push_back({claim_name(index + ".within", taken_), 0, storage_.side(dimension)});
      values[index] = storage_.subscript(dimension, storage_.block_of(dimension, slot),
                                         Index::variable(stored.ranges.back().name));
    }
    stored.target = storage_.element(slot, Index::variable(stored.ranges[1].name),
                                     Index::variable(stored.ranges[2].name));
    stored.value = substitute(with_read_replaced(whole.value, whole.target, stored.target), values);
    const Assign box = stored;
    for (const Range& range : whole.ranges) {
      if (!values.contains(range.name)) stored.ranges.push_back(substitute(range, values));
    }
    Block block{Stmt::make(stored, stmt.location())};
    for (const std::size_t dimension : {0, 1}) {
      if (storage_.may_overhang(dimension))
        block.push_back(Stmt::make(clear_overhang(box, dimension), stmt.location()));
    }
    return block;
  }

  /// Zeroes what `box`, a statement over all that is stored, wrote beyond the matrix's edge.
  Assign clear_overhang(Assign box, std::size_t dimension) {
    const Index side = storage_.side(dimension);
    const Index block = storage_.block_of(dimension, Index::variable(box.ranges.front().name));
    Range& range = box.ranges[1 + dimension];
    range.stop = min(side, ((block + 1) * side) - storage_.dense().shape[dimension]);
    const Substitution backwards{{range.name, side - 1 - Index::variable(range.name)}};
    return {.name = claim_name(box.name + ".overhang", taken_),
            .ranges = box.ranges,
            .target = substitute(box.target, backwards),
            .value = integer_constant(0, box.value.type())};
  }

  Program program_;
  std::string name_;
  Names taken_;
  Storage storage_;
};

}  // namespace

Program lower_to_blocks(const Program& program, const SparseArray& array) {
  return BlockLowerer(program, array).run();
}

std::optional<Access> vanishing_factor(const Expr& term, const std::string& buffer) {
  if (const auto* element = term.as<Load>()) {
    return is_of_matrix(element->access, buffer) ? std::optional(element->access) : std::nullopt;
  }
  if (const auto* conversion = term.as<Cast>())
    return vanishing_factor(conversion->operand, buffer);
  const auto* apply = term.as<Apply>();
  if (!apply) return std::nullopt;
  const Op op = apply->op;
  if (op != Op::Mul && op != Op::Div && op != Op::Neg && op != Op::Abs) return std::nullopt;
  if (auto first = vanishing_factor(apply->operands.front(), buffer)) return first;
  return op == Op::Mul ? vanishing_factor(apply->operands.back(), buffer) : std::nullopt;
}

}  // namespace dojo::sparse

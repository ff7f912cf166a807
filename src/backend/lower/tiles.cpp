#include "backend/lower/tiles.h"

#include "backend/lower/memory.h"

namespace dojo::lowering {
namespace {

using code::Primitive;

class TileNest {
 public:
  TileNest(const Loop& rows, const Setting& setting)
      : setting_(setting),
        rows_(rows.range),
        lanes_(rows.body.front().as<Loop>()->range),
        sum_(tile_sum_in(*rows.body.front().as<Loop>()->body.back().as<Loop>()).value()),
        corner_{{rows_.name, rows_.start},
                {lanes_.name, lanes_.start},
                {sum_.loops.back().range.name, sum_.loops.back().range.start}} {}

  /// A register's shape cannot change while it holds a sum, so groups that are left over take a
  /// pass of their own.
  void lower() {
    const Range& groups = sum_.groups();
    const std::int64_t depth = even_depth().value_or(sum_.unit->tile_side);
    const Index rest = setting_.facts.simplify(floor_mod(max(groups.extent(), 0), depth));
    const Index end = groups.stop - rest;
    add_pass(Primitive::TileStart, {groups.name, groups.start, end, depth}, depth, setting_);
    if (rest != 0) {
      Frame frame = setting_.frame->nested();
      Setting inside = setting_;
      inside.frame = &frame;
      add_pass(Primitive::TileResume, {groups.name, end, end + 1}, rest, inside);
      const code::Value has_rest = code::compute(Op::Greater, {code::index(rest), code::index(0)});
      setting_.frame->add({code::Branch{has_rest, frame.take()}});
    }
    setting_.frame->forget({sum_.statement.target.buffer});
  }

 private:
  /// The depth at which the fewest instructions take all the groups in equal shares, if any does.
  std::optional<std::int64_t> even_depth() const {
    const std::int64_t count = sum_.groups().extent().as_constant().value_or(0);
    const std::int64_t steps = (count + sum_.unit->tile_side - 1) / sum_.unit->tile_side;
    return steps > 0 && count % steps == 0 ? std::optional(count / steps) : std::nullopt;
  }

  void add_pass(Primitive opening, const Range& firsts, const Index& depth,
                const Setting& setting) {
    add_call(opening, {code::index(depth)}, setting);
    add_terms(0, firsts, depth, setting);
    add_call(Primitive::TileFinish, {}, setting);
  }

  void add_terms(std::size_t level, const Range& firsts, const Index& depth,
                 const Setting& setting) {
    const Loop& loop = sum_.loops[level];
    if (level + 2 < sum_.loops.size()) {
      add_loop(loop, loop.range, false, setting, [&](const Setting& inside) {
        lower_block(substitute(loop.body, corner_), inside);
        add_terms(level + 1, firsts, depth, inside);
      });
      return;
    }
    add_loop(loop, firsts, false, setting, [&](const Setting& inside) {
      add_product(depth, inside);
      add_prefetches(depth, inside);
    });
  }

  void add_product(const Index& depth, const Setting& setting) const {
    const auto [first, second] = sum_.operands(rows_.name);
    const auto step = [&](const Expr& element, const std::string& index) {
      const Index offset = offset_of(element.as<Load>()->access, setting.scope(0));
      return code::index(substitute(stride_of(offset, index).value(), corner_));
    };
    add_call(
        Primitive::TileProduct,
        {code::index(depth), corner_of(first.as<Load>()->access, setting), step(first, rows_.name),
         corner_of(second.as<Load>()->access, setting), step(second, sum_.groups().name)},
        setting);
  }

  /// Those of each group that the instruction has done.
  void add_prefetches(const Index& depth, const Setting& setting) const {
    Block hints = sum_.loops[sum_.loops.size() - 2].body;
    append(hints, sum_.loops.back().body);
    const Index first = Index::variable(sum_.groups().name);
    Block all;
    for (std::int64_t group = 0; group < depth.as_constant().value_or(1); ++group) {
      append(all, substitute(substitute(hints, corner_), {{sum_.groups().name, first + group}}));
    }
    lower_block(all, setting);
  }

  code::Value corner_of(const Access& access, const Setting& setting) const {
    return place_of(substitute(access, corner_), setting.scope(0)).pointer();
  }

  void add_call(Primitive primitive, std::vector<code::Value> operands,
                const Setting& setting) const {
    operands.insert(operands.begin(), {corner_of(sum_.statement.target, setting),
                                       code::index(rows_.extent()), code::index(lanes_.extent())});
    const auto row = static_cast<int>(sum_.unit - unit_table().data());
    setting.frame->add({code::Effect{code::call(primitive, {}, operands, {row})}});
  }

  const Setting& setting_;
  const Range& rows_;
  const Range& lanes_;
  TileSum sum_;
  /// The first row, lane and term.
  Substitution corner_;
};

}  // namespace

UnitOperands TileSum::operands(const std::string& row) const {
  UnitOperands both = operands_for(*unit, statement.value).value();
  if (unit->first == unit->second && depends_on(both.second, row))
    std::swap(both.first, both.second);
  return both;
}

std::optional<TileSum> tile_sum_in(const Loop& outermost) {
  TileSum sum;
  for (const Loop* loop = &outermost;;) {
    Block hints;
    Block others;
    for (const Stmt& stmt : loop->body) {
      (stmt.as<Prefetch>() ? hints : others).push_back(stmt);
    }
    if (others.size() != 1) return std::nullopt;
    sum.loops.push_back({loop->range, loop->marks, hints});
    if (!loop->marks.unit.empty()) {
      sum.unit = unit_named(loop->marks.unit);
      if (sum.unit->tile_side == 0 || sum.loops.size() < 2) return std::nullopt;
      sum.statement = *others.front().as<Assign>();
      return sum;
    }
    loop = others.front().as<Loop>();
    if (!loop) return std::nullopt;
  }
}

bool is_tile_nest(const Loop& loop) {
  return !loop.marks.unit.empty() && loop.body.size() == 1 && loop.body.front().as<Loop>();
}

void lower_tile_nest(const Loop& rows, const Setting& setting) { TileNest(rows, setting).lower(); }

}  // namespace dojo::lowering

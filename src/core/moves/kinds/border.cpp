// border STATEMENT stores a guarded operand that a window slides over, border and all, so that the
// window reads it with no test. It names the temporary.
//
//     y[i] = sum[r]((x[i + r - 1] if 0 <= i + r - 1 < N else 0) * w[r])
//
//     x.bordered[u] = x[u - 1] if 0 <= u - 1 < N else 0
//     y[i] = sum[r](x.bordered[i + r] * w[r])
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// A value restated over the dimensions of the one array that it reads.
struct Restated {
  Expr value;
  std::vector<Range> ranges;
  std::vector<Index> subscripts;
};

std::optional<Access> only_access(const Expr& value) {
  std::vector<Use> uses = uses_in({assign("", {}, value, {})});
  uses.pop_back();
  if (uses.size() != 1 || uses.front().access.checked || has_reduction(value)) return std::nullopt;
  return uses.front().access;
}

class Borderer {
 public:
  Borderer(Turn& turn, const Site& site)
      : turn_(turn),
        statement_(*site.stmt().as<Assign>()),
        location_(site.stmt().location()),
        outside_(site.facts(turn.program())),
        names_(names_of(turn.program())) {}

  Expr in_reduction(const Reduce& reduction) {
    std::vector<Range> ranges = statement_.ranges;
    ranges.insert(ranges.end(), reduction.ranges.begin(), reduction.ranges.end());
    const Expr body = replace_parts(reduction.body, [&](const Expr& part) -> std::optional<Expr> {
      if (part.as<Reduce>()) return part;
      const auto restated = as_op(part, Op::Select) ? restate(part, ranges) : std::nullopt;
      return restated ? std::optional(store(*restated)) : std::nullopt;
    });
    return reduce(reduction.reduction, reduction.ranges, body);
  }

  const Block& statements() const { return statements_; }

 private:
  std::optional<Restated> restate(const Expr& value, const std::vector<Range>& ranges) const {
    const auto access = only_access(value);
    if (!access) return std::nullopt;
    const Facts inside = outside_.inside(ranges);
    const Names indices = names_of(ranges);
    Names taken = names_;
    Restated result{value};
    Substitution solved;
    bool slides = false;
    for (const Index& subscript : access->subscripts) {
      const auto walks = [&](const Range& range) { return depends_on(subscript, range.name); };
      const auto is_solvable = [&](const Range& range) {
        return stride_of(subscript, range.name) == 1;
      };
      if (std::ranges::none_of(ranges, walks)) continue;
      slides = slides || std::ranges::count_if(ranges, walks) > 1;
      const auto unit = std::ranges::find_if(ranges, is_solvable);
      const auto low = inside.lower_bound(subscript, indices);
      const auto high = inside.upper_bound(subscript, indices);
      if (unit == ranges.end() || !low || !high || solved.contains(unit->name)) return std::nullopt;
      result.ranges.push_back({claim_name("d", taken), 0, *high - *low + 1});
      result.subscripts.push_back(subscript - *low);
      solved[unit->name] = index_of(result.ranges.back()) + *low - (subscript - index_of(*unit));
    }
    result.value = substitute(value, solved);
    const Facts everywhere = outside_.inside(result.ranges);
    if (!slides || intersects(variables_of(result.value), indices) ||
        !can_speculate(result.value, everywhere, buffers_of(turn_.program()))) {
      return std::nullopt;
    }
    return result;
  }

  Expr store(const Restated& restated) {
    Buffer buffer{turn_.fresh(only_access(restated.value)->buffer + ".bordered"),
                  restated.value.type()};
    std::vector<Index> subscripts;
    for (const Range& range : restated.ranges) {
      buffer.shape.push_back(range.stop);
      subscripts.push_back(index_of(range));
    }
    const Assign fill{buffer.name, restated.ranges, element(buffer, subscripts), std::nullopt,
                      restated.value};
    append(statements_, {declare(buffer, location_), Stmt::make(fill, location_)});
    return read(buffer, restated.subscripts);
  }

  Turn& turn_;
  const Assign& statement_;
  Location location_;
  Facts outside_;
  Names names_;
  Block statements_;
};

Program border(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  Borderer borderer(turn, site);
  statement.value = replace_parts(statement.value, [&](const Expr& part) -> std::optional<Expr> {
    const auto* reduction = part.as<Reduce>();
    return reduction ? std::optional(borderer.in_reduction(*reduction)) : std::nullopt;
  });
  Block block = borderer.statements();
  if (block.empty()) turn.refuse("no window in it slides over a guarded operand");
  block.push_back(at(site, statement));
  return replace(turn.program(), site, block);
}

}  // namespace

const MoveKind kBorder{
    .name = "border",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "stores a guarded operand with its border, so that a sliding window needs no test",
               "it has no such window"}},
    .play = border,
    .offer = offer_assign,
    .traits = {.reads_early = true},
};

}  // namespace dojo

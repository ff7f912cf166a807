// border STATEMENT stores a guarded operand that a window slides over, border and all, so that the
// window reads it with no test. It names the temporary.
//
//     y[i] = sum[r]((x[i + r - 1] if 0 <= i + r - 1 < N else 0) * w[r])
//
//     x.bordered[u] = x[u - 1] if 0 <= u - 1 < N else 0
//     y[i] = sum[r](x.bordered[i + r] * w[r])
#include "core/analysis/value_limits.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/windowed_operand.h"

namespace dojo {
namespace {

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
  std::optional<WindowedOperand> restate(const Expr& value,
                                         const std::vector<Range>& ranges) const {
    const auto access = only_access(value);
    if (!access) return std::nullopt;
    auto restated = restate_window(value, *access, ranges, outside_, names_);
    const bool is_safe =
        restated && can_speculate(restated->value, outside_.inside(restated->ranges),
                                  buffers_of(turn_.program()));
    return is_safe ? restated : std::nullopt;
  }

  Expr store(const WindowedOperand& restated) {
    Buffer buffer{turn_.fresh(only_access(restated.value)->buffer + ".bordered"),
                  restated.value.type()};
    if (buffer.type == Type::I32) buffer.type = limits_of_value(restated.value).narrowest_type();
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

// try_plain STATEMENT takes a product of careful terms plainly, and again with care only for the
// elements that came out as NaN. It names the plain results.
//
//     y[i] += sum[k](0 if isnan(v) and ... else v)
//
//     ->      y.new[i] = sum[k](v)
//             y[i] += sum[k](0 if isnan(v) and ... else v) if isnan(y.new[i]) else y.new[i]
#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/careful_terms.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// The table, which the block starts by declaring, has a dimension for each range.
Block with_table_transposed(Block block, const std::vector<std::size_t>& order) {
  const auto transposed = [&](const std::vector<Index>& values) {
    std::vector<Index> result;
    std::ranges::transform(order, std::back_inserter(result),
                           [&](std::size_t position) { return values[position]; });
    return result;
  };
  Buffer table = block.front().as<Declare>()->buffer;
  table.shape = transposed(table.shape);
  block.front() = declare(table, block.front().location());
  return rewrite_accesses(block, table.name, [&](Access access) {
    access.subscripts = transposed(access.subscripts);
    return access;
  });
}

Program try_plain(Turn& turn) {
  const Site site = turn.assign(0);
  const Assign& careful = *site.stmt().as<Assign>();
  Assign plain = careful;
  plain.value = with_plain_products(careful);
  const Apply* choice = as_op(careful.value, Op::Select);
  const bool is_repair = choice && as_op(choice->operands[0], Op::IsNan);
  if (is_repair || plain.value == careful.value) turn.refuse("it has no product of careful terms");
  const Setting setting = turn.setting(site);
  if (reads_own_writes(setting, site.stmt())) turn.refuse("it reads what it has written");

  Block block = detached(turn, at(site, plain), setting.facts);
  if (!block.back().as<Assign>()->value.as<Load>()) {
    turn.refuse("the sizes set no limit to its ranges");
  }
  block = with_table_transposed(block, order_in_memory(careful));
  Assign second = *block.back().as<Assign>();
  second.value = repaired(second.value, careful.value);
  block.back() = at(site, second);
  return replace(turn.program(), site, block);
}

}  // namespace

const MoveKind kTryPlain{
    .name = "try_plain",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "takes a product whose terms are `0 if isnan(v) and ... else v`, as a gradient's "
               "are, with plain terms, and again only where that gives NaN",
               "it has no such product; it reads what it has written; its bounds are read from "
               "data"}},
    .play = try_plain,
    .offer = offer_assign,
};

}  // namespace dojo

// tensorise LOOP UNIT marks a short loop of a sum of products, so that one instruction of a matrix
// unit does it. The unit `none` takes the mark off. core/analysis/tensorised.h says when it holds.
//
//     for t in 0..4 unit(vpdpbusd):
//         sum += a[i, 4 * k + t] * b[k, j, t]
#include "core/analysis/tensorised.h"
#include "core/moves/kinds.h"
#include "core/target/units.h"

namespace dojo {
namespace {

constexpr std::string_view kNoUnit = "none";

Program tensorise(Turn& turn) {
  const Site site = turn.loop(0);
  Loop loop = *site.stmt().as<Loop>();
  const std::string unit = turn.word(1) == kNoUnit ? "" : turn.word(1);
  if (loop.marks.unit == unit) turn.refuse("the loop is already marked so");
  loop.marks.unit = unit;
  return replace(turn.program(), site, {at(site, loop)});
}

Offers offers_to_tensorise(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop || loop->body.empty()) return {};
  if (!loop->marks.unit.empty()) return {{loop->range.name, std::string(kNoUnit)}};
  const auto* sum = loop->body.back().as<Assign>();
  Offers offers;
  for (const MatrixUnit& unit : unit_table()) {
    if (sum && is_nibble(unit.first) && !operands_for(unit, sum->value)) continue;
    if (sum && sum->value.type() == unit.sum && loop->range.extent() == unit.terms)
      offers.push_back({loop->range.name, std::string(unit.name)});
  }
  return offers;
}

}  // namespace

const MoveKind kTensorise{
    .name = "tensorise",
    .forms = {{MoveGroup::Marks,
               {{"LOOP"}, {"UNIT"}},
               "`unit(name)`: one instruction of a [matrix unit](narrow-types.md#matrix-units) "
               "does the whole loop; `none` takes the mark off",
               "it has not the unit's number of terms; it does more than add products of the "
               "unit's types; those are floats, and the kernel is `strict`"}},
    .play = tensorise,
    .offer = offers_to_tensorise,
    .traits = {.only_for = Hardware::Cpu, .sets_a_mark = true},
};

}  // namespace dojo

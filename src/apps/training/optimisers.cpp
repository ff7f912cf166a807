#include "apps/training/optimisers.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace dojo::training {
namespace {

constexpr std::string_view kAdamwText =
#include "adamw.dojo.inc"
    ;
constexpr std::string_view kOrthogonalText =
#include "orthogonal.dojo.inc"
    ;
constexpr std::string_view kMuonText =
#include "muon.dojo.inc"
    ;
constexpr std::string_view kScionText =
#include "scion.dojo.inc"
    ;
constexpr std::string_view kBlocksText =
#include "blocks.dojo.inc"
    ;
constexpr std::string_view kShampooText =
#include "shampoo.dojo.inc"
    ;
constexpr std::string_view kSoapText =
#include "soap.dojo.inc"
    ;
constexpr std::string_view kPsgdText =
#include "psgd.dojo.inc"
    ;

std::vector<Optimiser> make_optimisers() {
  using enum StateArray::Layout;
  const auto text_with = [](std::string_view shared, std::string_view own) {
    return fmt::format("{}\n{}\n{}", kAdamwText, shared, own);
  };
  const Update adamw{"adamw", {{"mean"}, {"square"}}};
  const Update muon{"muon", {{"mean"}}, 0.95};
  const Update scion{"scion", {{"mean"}}};
  const Update signs{"scion_of_embeddings", {{"mean"}}};
  const Update shampoo{"shampoo",
                       {{"mean", Blocks}, {"square", Blocks}, {"grams", Sides}, {"roots", Sides}}};
  const Update soap{"soap",
                    {{"mean", Blocks}, {"square", Blocks}, {"grams", Sides}, {"bases", Sides}}};
  const Update psgd{"psgd", {{"mean", Blocks}, {"factors", Sides}}};
  return {{"adamw", std::string(kAdamwText), adamw, adamw, adamw},
          {"muon", text_with(kOrthogonalText, kMuonText), muon, adamw, adamw, 0.02},
          {"shampoo", text_with(kBlocksText, kShampooText), shampoo, adamw, adamw},
          {"soap", text_with(kBlocksText, kSoapText), soap, adamw, adamw},
          {"scion", text_with(kOrthogonalText, kScionText), scion, signs, adamw, 0.02},
          {"psgd", text_with(kBlocksText, kPsgdText), psgd, adamw, adamw, 0.001}};
}

const std::vector<Optimiser>& all_optimisers() {
  static const std::vector<Optimiser> kAll = make_optimisers();
  return kAll;
}

}  // namespace

std::vector<std::int64_t> StateArray::shape_for(std::int64_t rows, std::int64_t columns) const {
  constexpr std::int64_t kSide = kPreconditionedSide;
  if (layout == Layout::Weights) return {rows, columns};
  std::vector shape{(rows + kSide - 1) / kSide, (columns + kSide - 1) / kSide, kSide, kSide};
  if (layout == Layout::Sides) shape.insert(shape.begin() + 2, 2);
  return shape;
}

std::vector<std::string> StateArray::shape_for(const std::string& rows,
                                               const std::string& columns) const {
  if (layout == Layout::Weights) return {rows, columns};
  const auto blocks_in = [](const std::string& extent) {
    return fmt::format("({} + {}) // {}", extent, kPreconditionedSide - 1, kPreconditionedSide);
  };
  const std::string side = std::to_string(kPreconditionedSide);
  std::vector shape{blocks_in(rows), blocks_in(columns), side, side};
  if (layout == Layout::Sides) shape.insert(shape.begin() + 2, "2");
  return shape;
}

std::vector<std::string> optimiser_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_optimisers(), std::back_inserter(names), &Optimiser::name);
  return names;
}

const Optimiser& optimiser_named(const std::string& name) {
  const auto found = std::ranges::find(all_optimisers(), name, &Optimiser::name);
  if (found == all_optimisers().end())
    fail("there is no optimiser {}; Dojo has {}", in_quotes(name), listed(optimiser_names()));
  return *found;
}

}  // namespace dojo::training

#include "apps/training/forward.h"

#include "apps/language/rotation.h"

namespace dojo::training {

using language::Role;

Trunk trunk_of(const Decoder& decoder, BatchShape shape, int bits, language::Sizing sizing) {
  Trunk trunk{language::over_whole_sequences(decoder.architecture, decoder.tensors, shape, sizing)};
  Outline& outline = trunk.outline;
  const language::Line logits = outline.lines.back();
  const std::map<std::string, Outline::Value> values = language::values_of(outline);
  trunk.features = {kFeatures, values.at(logits.arguments[0]).shape};
  trunk.head = values.at(logits.arguments[1]);
  outline.lines.back() = language::reshaping(logits.arguments[0], trunk.features);
  outline.parameters.push_back({trunk.features, Role::Result});
  if (bits > 0) outline = language::with_rounded_products(outline, decoder.tensors, bits);
  return trunk;
}

language::Sizing sizing_for(const Decoder& decoder, BatchShape shape, bool rounds) {
  constexpr std::int64_t kMostFixedParameters = 10'000'000;
  if (decoder.parameter_count() > kMostFixedParameters) return language::Sizing::Open;
  const double most_products = rounds ? 3e7 : 1e9;
  const language::Architecture& model = decoder.architecture;
  const auto attention = static_cast<double>(model.layers() * model.width * shape.length);
  const double products = (static_cast<double>(decoder.parameter_count()) + attention) *
                          static_cast<double>(shape.rows());
  return products > most_products ? language::Sizing::OpenBatch : language::Sizing::Fixed;
}

std::string_view loss_kernels() {
  return
#include "losses.dojo.inc"
      ;
}

Outline with_losses(const Trunk& trunk) {
  Outline outline = trunk.outline;
  const Outline::Value losses = trunk.by_row("losses", Type::F32);
  outline.name += "_losses";
  outline.kernels += loss_kernels();
  outline.parameters.back() = {trunk.by_row("targets", Type::I64)};
  outline.parameters.push_back({losses, Role::Result});
  outline.lines.push_back({"cross_entropy", {kFeatures, trunk.head.name, "targets"}, {losses}});
  return outline;
}

}  // namespace dojo::training

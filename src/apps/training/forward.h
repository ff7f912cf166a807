// The layers of a decoder up to its head, and the models that need no gradient.
#pragma once

#include "apps/training/weights.h"

namespace dojo::training {

using language::BatchShape;

/// The name of what the head multiplies.
inline constexpr const char* kFeatures = "features";

struct Trunk : language::SequenceModel {
  /// Its only result, and the weight that turns that into logits.
  Outline::Value features;
  Outline::Value head;

  /// A tensor with an element for each token of a batch.
  Outline::Value by_row(const std::string& name, Type type) const { return {name, {rows}, type}; }
};

/// Unless `bits` is 0, the layers' products are rounded to so many.
Trunk trunk_of(const Decoder& decoder, BatchShape shape, int bits, language::Sizing sizing);
/// As few open sizes as let it be checked whole in some seconds. A model that `rounds` takes far
/// longer, since it must be run with noise too.
language::Sizing sizing_for(const Decoder& decoder, BatchShape shape, bool rounds);

std::string_view loss_kernels();

/// It takes `targets` too, and gives `losses` in place of the features.
Outline with_losses(const Trunk& trunk);

}  // namespace dojo::training

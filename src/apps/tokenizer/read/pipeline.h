// Reads the parts of a tokenizer.json that come before and after the model.
#pragma once

#include "apps/tokenizer/description.h"
#include "apps/tokenizer/read/component.h"

namespace dojo::tokenizer {

/// The normalizer and the pre-tokenizer.
void read_steps(const Component& root, Description& description);
Decoder read_decoder(const Component& root);

}  // namespace dojo::tokenizer

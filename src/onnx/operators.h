// The operators of the default domain. Each file under operators/ imports one family.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "onnx/call.h"

namespace dojo::onnx {

using Operators = std::map<std::string, std::function<void(Call&)>>;

void add_activations(Operators& operators);
void add_arithmetic(Operators& operators);
void add_attention(Operators& operators);
void add_convolutions(Operators& operators);
void add_gathers(Operators& operators);
void add_losses(Operators& operators);
void add_normalisations(Operators& operators);
void add_pools(Operators& operators);
void add_products(Operators& operators);
void add_quantisation(Operators& operators);
void add_recurrences(Operators& operators);
void add_reductions(Operators& operators);
void add_resampling(Operators& operators);
void add_scans(Operators& operators);
void add_shapes(Operators& operators);
void add_signals(Operators& operators);
void add_slices(Operators& operators);
void add_sources(Operators& operators);

}  // namespace dojo::onnx

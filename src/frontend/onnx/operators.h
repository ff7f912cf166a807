// Each file under operators/ imports one family of operators. Outside the default domain, an
// operator's name starts with its domain's.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "frontend/onnx/call.h"

namespace dojo::onnx {

using Operators = std::map<std::string, std::function<void(Call&)>>;

#define DOJO_EACH_OPERATOR_FAMILY(APPLY) \
  APPLY(activations)                     \
  APPLY(arithmetic)                      \
  APPLY(attention)                       \
  APPLY(control)                         \
  APPLY(convolutions)                    \
  APPLY(detection)                       \
  APPLY(gathers)                         \
  APPLY(linear_attention)                \
  APPLY(losses)                          \
  APPLY(microsoft_attention)             \
  APPLY(microsoft_quantised)             \
  APPLY(microsoft_transformers)          \
  APPLY(normalisations)                  \
  APPLY(packing)                         \
  APPLY(pools)                           \
  APPLY(products)                        \
  APPLY(quantisation)                    \
  APPLY(random)                          \
  APPLY(recurrences)                     \
  APPLY(reductions)                      \
  APPLY(resampling)                      \
  APPLY(resize)                          \
  APPLY(scans)                           \
  APPLY(selections)                      \
  APPLY(shapes)                          \
  APPLY(signals)                         \
  APPLY(slices)                          \
  APPLY(sources)

#define DOJO_DECLARE_FAMILY(family) void add_##family(Operators& operators);
DOJO_EACH_OPERATOR_FAMILY(DOJO_DECLARE_FAMILY)
#undef DOJO_DECLARE_FAMILY

const Operators& all_operators();

}  // namespace dojo::onnx

// ATen's operators, by the name that their overloads share. Each file under operators/ imports one
// family. PyTorch decomposes most others into these.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "frontend/aten/call.h"

namespace dojo::aten {

using Operators = std::map<std::string, std::function<void(Call&)>>;

#define DOJO_EACH_ATEN_FAMILY(APPLY) \
  APPLY(arithmetic)                  \
  APPLY(attention)                   \
  APPLY(convolutions)                \
  APPLY(functions)                   \
  APPLY(gathers)                     \
  APPLY(normalisations)              \
  APPLY(pools)                       \
  APPLY(products)                    \
  APPLY(reductions)                  \
  APPLY(slices)                      \
  APPLY(sources)                     \
  APPLY(views)

#define DOJO_DECLARE_ATEN_FAMILY(family) void add_##family(Operators& operators);
DOJO_EACH_ATEN_FAMILY(DOJO_DECLARE_ATEN_FAMILY)
#undef DOJO_DECLARE_ATEN_FAMILY

}  // namespace dojo::aten

// What each assignment does in the backward pass.
#pragma once

#include "core/grad/draft.h"

namespace dojo::grad {

/// The buffer that holds the slopes of each active one.
using SlopeBuffers = std::map<std::string, Buffer>;

struct Adjoint {
  /// It expects the forward pass's values as they were just before the assignment.
  Block code;
  /// What it reads, over the assignment's own ranges.
  std::vector<Use> reads;
};

/// By the names of the assignments whose targets are active.
using Adjoints = std::map<std::string, Adjoint>;

Adjoints adjoints_of(const Block& body, const SlopeBuffers& slopes, const Facts& facts,
                     Draft& draft);

}  // namespace dojo::grad

#pragma once

#include "cli/commands.h"
#include "driver/build/source.h"

namespace dojo::cli {

/// `dojo bench` for a model: its time, layer by layer.
void bench_layers(const Invocation& invocation, const BenchFlags& flags);

}  // namespace dojo::cli

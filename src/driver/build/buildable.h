#pragma once

#include "driver/build/source.h"

namespace dojo {

/// A source, with options that may hold its weights.
struct Buildable {
  Source source;
  BuildOptions options;
};

}  // namespace dojo

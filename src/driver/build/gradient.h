// From a kernel or a model to its gradient, within a limit on memory.
#pragma once

#include <optional>

#include "driver/build/build.h"
#include "driver/build/source.h"

namespace dojo {

struct GradientRequest {
  /// The parameters to differentiate with respect to. If there are none, all the floats.
  std::vector<std::string> wrt;
  bool returns_value = false;
  /// The most bytes of workspace, at the fixed and typical sizes.
  std::optional<std::int64_t> memory;
};

struct Gradient {
  std::string name;
  /// In the notation.
  std::string text;
  /// Lines that say what is kept and what is computed again.
  std::string plan;
  /// Known only under a limit: that of the expert's schedule for the options' target and threads.
  std::optional<std::int64_t> workspace_bytes;
};

/// A limit that cannot be met is an error, which gives the least that can.
Gradient differentiate(const Source& source, const BuildOptions& options,
                       const GradientRequest& request);

/// Those that still apply to the text of a gradient.
BuildOptions gradient_options(const BuildOptions& options);

/// The gradient of what was built with these options, which keeps its weights. It takes the same
/// arguments, and then the seeds.
Build build_gradient(const Build& built, BuildOptions options, const std::vector<std::string>& wrt);

/// As in `4096`, `200MB` or `1.5GiB`.
std::int64_t parse_bytes(const std::string& text);

}  // namespace dojo

// What a build needs to know of a source's plans to find its library in the cache, and to call it.
#pragma once

#include <string>
#include <vector>

#include "core/ir/execution_plan.h"
#include "driver/build/record.h"

namespace dojo {

/// How a library is called.
enum class Form : std::uint8_t {
  Kernel,  ///< `NAME()` is the kernel itself.
  Steps,   ///< `NAME()` runs a model's steps.
  Handle,  ///< `NAME_load()` gives the weights, which each entry takes first.
};

/// One of a library's entry points, for one target.
struct EntrySummary {
  /// Its signature, under the entry's name.
  Program interface;
  /// With no move played. Those that came from the cache are yet to be finalised.
  std::vector<Program> kernels;
  /// Those that came from the cache have no arrays.
  std::vector<Step> steps;
  /// Unless it is a kernel, a value for every open size: the user's, or else a guess.
  Sizes typical;
  /// The bound of each found size, at those.
  Sizes typical_found;

  Sizes with_found(Sizes open) const {
    open.insert(typical_found.begin(), typical_found.end());
    return open;
  }
};

struct PlanSummary {
  std::string name;
  Form form = Form::Kernel;
  /// The source is a kernel, with or without constants, and so has a schedule.
  bool is_one_kernel = false;
  std::size_t chosen = 0;
  /// For each target, the widest first: each entry.
  std::vector<std::vector<EntrySummary>> variants;
  /// A hash of all that the library's code depends on, which the weights' values are not.
  std::string structure;
};

Record to_record(const PlanSummary& summary);
PlanSummary summary_from(const Record& record);

}  // namespace dojo

// The pipeline for a model: each distinct kernel is scheduled and checked once.
#pragma once

#include "driver/build.h"
#include "driver/model_source.h"

namespace dojo {

/// With the best schedule in the store for each kernel, or else the expert's. A schedule may be
/// given only for a kernel with constants.
Build build_model(const Source& source, const Options& options, const PlannedModel& planned,
                  const Source* schedule = nullptr);

/// What the store knows one of a model's kernels by.
Task task_of(const PlannedModel& planned, std::size_t kernel, const Options& options);

/// Compiles a kernel alone, and fails unless it passes its check.
void check_alone(const Task& task, const Schedule& schedule, std::uint64_t seed);

}  // namespace dojo

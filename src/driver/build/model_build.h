// The pipeline for a model: each distinct kernel is scheduled and checked once.
#pragma once

#include "driver/build/build.h"
#include "driver/build/model_source.h"

namespace dojo {

/// `plans` has one for each of variants_of(options). If a recalled schedule fails, all are the
/// expert's, unless it was given.
Build build_model(const Source& source, const Options& options,
                  const std::vector<PlannedModel>& plans, const Recall& recall);
/// For one target, with the best schedule in the store for each kernel, or else the expert's.
Build build_model(const Source& source, const Options& options, const PlannedModel& planned);

/// What the store knows one of a model's kernels by.
Task task_of(const PlannedModel& planned, std::size_t kernel, const Options& options);

/// Compiles a kernel alone, and fails unless it passes its check.
void check_alone(const Task& task, const Schedule& schedule, std::uint64_t seed);

}  // namespace dojo

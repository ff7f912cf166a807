// The part of a model's C that depends on the target: its kernels, and the steps that call them.
#pragma once

#include <string>

#include "backend/emit/model.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// `unit` is that of the model's interface with its slots. Besides the kernels, this defines these
/// static functions, where `arguments` end with the weights:
///
///     int    NAME_accepts(const int64_t *sizes);
///     size_t NAME_bytes(const int64_t *sizes);
///     int    NAME_steps(void *const *arguments, const int64_t *sizes, void *workspace,
///                       bool allocates, int first, int end);
std::string print_model_steps(const LoweredModel& model, Unit& unit);

}  // namespace dojo::emit

// What the libraries of a model have in common, for a CPU and for a GPU.
#pragma once

#include "backend/emit/model.h"
#include "backend/emit/text.h"

namespace dojo::emit {

/// The model's interface, whose workspace is its slots.
code::Function interface_with_slots(const LoweredModel& model);

/// Adds the codes that have the same values in every model's library.
void add_model_errors(ErrorCodes& errors);

/// The elements of the array `sizes` that hold some of the model's sizes.
std::vector<std::string> packed_sizes(const std::vector<std::string>& names, const Unit& unit,
                                      const std::string& sizes = "sizes");
/// The `if` under which a step runs. Empty if it always does.
std::string test_of(const Step& step, const Unit& unit, const std::string& sizes = "sizes");
/// The steps that differ in what they need of the workspace.
std::vector<Step> distinct_steps(const LoweredModel& model, const Unit& unit);

/// The codes for a step whose kernel refuses its sizes, and for one that meets a bad subscript.
std::string size_error_of(const Step& step, const LoweredModel& model, Unit& unit);
std::string subscript_error_of(const Step& step, Unit& unit);

std::string result_shape_prototype(Unit& unit);
/// The rest of that function, once the sizes have been checked.
void print_result_shapes(Writer& out, Unit& unit);

}  // namespace dojo::emit

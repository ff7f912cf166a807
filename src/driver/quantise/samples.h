// The inputs on which a model is calibrated.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/interpreter/arguments.h"
#include "driver/call/signature.h"

namespace dojo::quantise {

/// One call's inputs, by name.
using Sample = std::map<std::string, Array>;

/// From an .npz with an array for each input, or an .npy if there is only one. The samples lie
/// along the first axis, which is the input's own or one more.
std::vector<Sample> read_samples(const std::filesystem::path& path, const Program& interface);

/// With the sizes solved, and room for the results.
Arguments arguments_for(const Program& interface, const Sample& sample);

}  // namespace dojo::quantise

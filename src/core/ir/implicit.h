// The sizes and results that a model is given beyond those that its file declares.
#pragma once

#include <string>
#include <string_view>

namespace dojo {

/// The open size that bounds every found size which nothing else does.
inline constexpr const char* kMaxExtent = "max_extent";
/// The start of the error of a call that needs a larger one.
inline constexpr std::string_view kBeyondMaxExtent = "the data need a larger max_extent";

/// The open size from which random operators draw their numbers.
inline constexpr const char* kRandomSeed = "random_seed";

/// A result whose shape depends on data has room for its largest, and fills the start of that. Its
/// shape is another result, of this name.
inline std::string shape_result_of(const std::string& result) { return "shape of " + result; }

}  // namespace dojo

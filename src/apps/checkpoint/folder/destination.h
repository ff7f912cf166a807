// What writing a checkpoint into a folder may replace. Dojo's mark is in the metadata of
// model.safetensors, with a hash of each file beside it, so it is known if one has been edited.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace dojo::checkpoint {

inline constexpr const char* kStateFile = "training/state.safetensors";
inline constexpr const char* kCurvesFile = "curves.html";

/// Neither replaces the other's work, unless it is forced.
enum class Producer : std::uint8_t { Quantize, Train };

/// The metadata for weights that are written with these files, given their names and texts.
std::map<std::string, std::string> mark_of_ownership(
    Producer producer, const std::map<std::string, std::string>& files);

/// The files of the checkpoint that is there now. Unless forced, it fails if Dojo did not write
/// them all, or if the folder has only other things.
std::set<std::string> files_to_replace(const std::filesystem::path& folder, Producer producer,
                                       bool force);

}  // namespace dojo::checkpoint

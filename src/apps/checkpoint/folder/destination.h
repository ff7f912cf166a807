// What writing a checkpoint into a folder may replace. Dojo's mark is in the metadata of
// model.safetensors, with a hash of each file beside it, so it is known if one has been edited.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace dojo::checkpoint {

/// The metadata for weights that are written with these files, given their names and texts.
std::map<std::string, std::string> mark_of_ownership(
    const std::map<std::string, std::string>& files);

/// The files of the checkpoint that is there now. Unless forced, it fails if Dojo did not write
/// them all, or if the folder has only other things.
std::set<std::string> files_to_replace(const std::filesystem::path& folder, bool force);

}  // namespace dojo::checkpoint

// Writes a checkpoint as a Hugging Face folder, with some of its matrices quantised.
#pragma once

#include "apps/checkpoint/checkpoint.h"
#include "apps/checkpoint/folder/destination.h"

namespace dojo::checkpoint {

/// Gives a matrix in place of the named tensor, or nothing to keep that. It has no offsets, and is
/// [out, in] even for GPT-2's Conv1D.
using Replacement = std::function<std::optional<GroupedMatrix>(const std::string& name)>;

/// Fails if the folder would be refused, so a caller can ask before any long work.
void check_destination(const Checkpoint& source, const std::filesystem::path& folder,
                       Producer producer, bool force);

/// The texts of those that it has, by their names.
std::map<std::string, std::string> side_files_of(const Checkpoint& source);
void write_side_files(const std::filesystem::path& folder,
                      const std::map<std::string, std::string>& files);

/// The most that write_folder()'s file of weights takes beyond their elements and scales.
std::int64_t bytes_beside_tensors(const Checkpoint& source);

/// The folder appears at once and whole. `replacement` is asked once for each tensor, in the order
/// of their names, and its matrices are stored as compressed-tensors' `pack-quantized`. So is a
/// kept tensor that is grouped already, unless it has offsets: then it becomes F32.
///
/// Only `force` replaces files that Dojo did not write, and nothing replaces the source. Files that
/// are no part of a checkpoint stay.
void write_folder(const Checkpoint& source, const std::filesystem::path& folder,
                  const Replacement& replacement, bool force);

}  // namespace dojo::checkpoint

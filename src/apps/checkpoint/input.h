// Opening a checkpoint's files, with errors that name them.
#pragma once

#include <filesystem>
#include <string>

#include "support/array.h"
#include "support/error.h"

namespace dojo::checkpoint {

/// Puts `place` before the message of any Error.
template <class Work>
auto within(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

/// True of a broken link too, so that it is reported rather than passed over.
bool is_present(const std::filesystem::path& path);
/// Whether a path that came from a file or a server stays below the folder that it is joined to.
bool stays_inside(const std::string& relative);

/// Fails on a Git LFS pointer, and on anything but a regular file.
Array map_input(const std::filesystem::path& path, std::size_t limit = SIZE_MAX);

/// Text that changes whenever the file does.
std::string file_stamp(const std::filesystem::path& path);

}  // namespace dojo::checkpoint

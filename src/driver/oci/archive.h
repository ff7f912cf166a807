// Tar archives of plain files, in memory.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace dojo::oci {

/// Contents by path.
using Files = std::map<std::string, std::string>;

/// The same files give the same bytes.
std::string to_tar(const Files& files);
/// So does this. What would shrink by more than read_archive() allows is not compressed.
std::string gzipped(std::string_view bytes);

/// Reads a tar, which may be compressed with gzip or zstd. Fails on a path that would leave the
/// folder, on anything but files and folders, and before it expands beyond reason.
Files read_archive(std::string_view bytes);

/// The path in its shortest form. Fails if it would leave the folder.
std::string confined_path(const std::string& path);

}  // namespace dojo::oci

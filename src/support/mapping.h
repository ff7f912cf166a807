// Files as arrays whose pages join the process only while they are in use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "support/array.h"

namespace dojo {

/// A file's bytes, which may not be written. Fails if there are over `limit`.
Array map_file(const std::filesystem::path& path, std::size_t limit = SIZE_MAX);

/// Zeros that take memory only as their pages are written. Fails if there are not the addresses.
Array reserve_zeros(Type type, const std::vector<std::int64_t>& shape);

/// The same elements in a temporary file, so that drop_pages() can let go of them. The array itself
/// if it is small, or if there is no room for such a file.
Array spilled(const Array& array);

/// Some bytes, as an array that owns them.
Array bytes_array(std::string bytes);

/// Lets go of the pages of an array that is part of a mapped file; a later read brings them back.
/// Any other array is left alone.
void drop_pages(const Array& array);

/// Visits the bytes in order, some megabytes at a time, and drops each piece's pages after it.
void for_each_piece(const Array& array, const std::function<void(std::string_view)>& visit);

/// content_hash() for what may be larger than memory should be.
std::string piecewise_hash(const Array& array);

/// The array, or a copy if it does not lie on a boundary of its elements, as compiled code needs.
Array aligned(const Array& array);

}  // namespace dojo

#include "frontend/onnx/file.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/files.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 29> kTypeNames{"undefined",
                                                      "f32",
                                                      "u8",
                                                      "i8",
                                                      "u16",
                                                      "i16",
                                                      "i32",
                                                      "i64",
                                                      "string",
                                                      "bool",
                                                      "f16",
                                                      "f64",
                                                      "u32",
                                                      "uint64",
                                                      "complex64",
                                                      "complex128",
                                                      "bf16",
                                                      "float8e4m3fn",
                                                      "float8e4m3fnuz",
                                                      "float8e5m2",
                                                      "float8e5m2fnuz",
                                                      "u4",
                                                      "i4",
                                                      "float4e2m1",
                                                      "float8e8m0",
                                                      "uint2",
                                                      "int2",
                                                      "float6e2m3",
                                                      "float6e3m2"};

std::uint64_t bytes_of(const proto::Tensor& tensor, Type type) {
  std::int64_t bytes = byte_size(type);
  std::int64_t without_zeros = bytes;
  for (const std::int64_t extent : tensor.dims) {
    if (extent < 0 ||
        __builtin_mul_overflow(without_zeros, std::max<std::int64_t>(extent, 1), &without_zeros)) {
      fail("its shape {} is impossible", bracketed(tensor.dims));
    }
    bytes *= extent;
  }
  return static_cast<std::uint64_t>(packed_bytes(type, bytes));
}

[[noreturn]] void fail_for_length(const proto::Tensor& tensor, std::uint64_t needed,
                                  std::uint64_t found, const char* unit) {
  fail("its shape {} needs {} {}, but it has {}", bracketed(tensor.dims), needed, unit, found);
}

Array from_numbers(const proto::Tensor& tensor, Type type, std::uint64_t count) {
  const bool has_reals = type == Type::F32 || type == Type::F64;
  const std::size_t found = has_reals ? tensor.reals.size() : tensor.integers.size();
  if (found != count) fail_for_length(tensor, count, found, "elements");
  Array array(type, tensor.dims);
  for (std::int64_t position = 0; std::cmp_less(position, count); ++position) {
    if (is_nibble(type)) {
      array.data()[position] = static_cast<std::byte>(tensor.integers[position]);
    } else if (has_reals) {
      array.set_real(position, tensor.reals[position]);
    } else if (is_float(type)) {
      const auto bits = static_cast<std::uint16_t>(tensor.integers[position]);
      std::memcpy(array.data() + (position * sizeof bits), &bits, sizeof bits);
    } else {
      array.set_integer(position, tensor.integers[position]);
    }
  }
  return array;
}

std::uint64_t external_number(const proto::Tensor& tensor, const std::string& key,
                              std::uint64_t absent) {
  const auto entry = tensor.external_data.find(key);
  if (entry == tensor.external_data.end()) return absent;
  const std::string& text = entry->second;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("the {} of its external data is {}, which is no number of bytes", key, in_quotes(text));
  }
  return number;
}

bool lies_under(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

/// Hugging Face's cache links the files of each snapshot to `blobs`, beside `snapshots`.
bool is_in_same_download(const fs::path& target, const fs::path& folder) {
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == "snapshots")
      return target.parent_path() == above.parent_path() / "blobs";
  }
  return false;
}

}  // namespace

Type type_numbered(std::int64_t data_type) {
  if (data_type < 0 || data_type >= std::ssize(kTypeNames))
    fail("there is no type number {}", data_type);
  const std::optional<Type> type = type_named(kTypeNames[data_type]);
  if (!type) fail("the type {} is not supported", kTypeNames[data_type]);
  return *type;
}

std::int64_t number_of_type(Type type) {
  return std::ranges::find(kTypeNames, type_name(type)) - kTypeNames.begin();
}

File::File(Array bytes, fs::path folder)
    : bytes_(std::move(bytes)),
      folder_(std::move(folder)),
      model_(proto::parse_model(bytes_.view())) {}

Array File::elements(const proto::Tensor& tensor) {
  if (const auto known = decoded_.find(&tensor); known != decoded_.end()) return known->second;
  try {
    return decoded_[&tensor] = decode(tensor);
  } catch (const Error& error) {
    fail("tensor {}: {}", in_quotes(tensor.name), error.what());
  }
}

Array File::decode(const proto::Tensor& tensor) {
  const Type type = type_numbered(tensor.data_type);
  const std::uint64_t bytes = bytes_of(tensor, type);
  if (tensor.is_external) return read_external(tensor, type, bytes);
  if (!tensor.raw_data) return from_numbers(tensor, type, bytes / byte_size(type));
  if (tensor.raw_data->size() != bytes)
    fail_for_length(tensor, bytes, tensor.raw_data->size(), "bytes");
  return bytes_.part(tensor.raw_data->data() - bytes_.view().data(), type, tensor.dims);
}

fs::path File::locate(const std::string& location) const {
  if (folder_.empty())
    fail("its data is in {}, but the model came from no folder", in_quotes(location));
  const fs::path folder = fs::weakly_canonical(folder_);
  const fs::path written = (folder / location).lexically_normal();
  const auto refuse = [&] {
    fail("its external data {} lies outside the model's folder", in_quotes(location));
  };
  if (location.find('\0') != std::string::npos || !lies_under(written, folder)) refuse();
  std::error_code missing;
  const fs::path target = fs::canonical(written, missing);
  if (missing)
    fail("its external data {} is missing from {}", in_quotes(location), folder.string());
  if (!lies_under(target, folder) && !is_in_same_download(target, folder)) refuse();
  if (!fs::is_regular_file(target, missing))
    fail("its external data {} is not a file", in_quotes(location));
  return target;
}

Array File::read_external(const proto::Tensor& tensor, Type type, std::uint64_t bytes) {
  const auto location = tensor.external_data.find("location");
  if (location == tensor.external_data.end()) fail("its external data has no location");
  const std::uint64_t offset = external_number(tensor, "offset", 0);
  const std::uint64_t length = external_number(tensor, "length", bytes);
  if (length != bytes) fail_for_length(tensor, bytes, length, "bytes");

  const fs::path path = locate(location->second);
  if (!external_.contains(path)) external_[path] = map_file(path);
  const Array& file = external_.at(path);
  const std::uint64_t size = file.bytes();
  if (size < 1024 && file.view().starts_with("version https://git-lfs")) {
    fail("{} is a Git LFS pointer, not the data itself; fetch that with `git lfs pull`",
         in_quotes(location->second));
  }
  if (offset > size || bytes > size - offset) {
    fail("its external data {} is truncated: it has {} bytes, and {} are needed from byte {}",
         in_quotes(location->second), size, bytes, offset);
  }
  return file.part(offset, type, tensor.dims);
}

}  // namespace dojo::onnx

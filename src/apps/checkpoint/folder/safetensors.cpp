#include "apps/checkpoint/folder/safetensors.h"

#include <algorithm>
#include <cstring>

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/extents.h"
#include "apps/checkpoint/input.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

constexpr std::size_t kLengthBytes = 8;
constexpr std::size_t kMostAxes = 8;

Type type_of_dtype(const std::string& dtype) {
  using enum Type;
  for (const Type type : {F32, BF16, F16, F64, I64, I32, U32, I16, U16, I8, U8, Bool}) {
    if (safetensors_dtype(type) == dtype) return type;
  }
  fail("the dtype {} is not supported", in_quotes(dtype));
}

std::string_view header_of(std::string_view file) {
  if (file.starts_with("PK\003\004")) {
    fail("it is a zip archive, as PyTorch's pickles are, not a safetensors file");
  }
  if (file.size() <= kLengthBytes) fail("it is truncated: it has only {} bytes", file.size());
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), kLengthBytes);
  if (length > UINT32_MAX) fail("it is not a safetensors file");
  if (length > file.size() - kLengthBytes) {
    fail("it is truncated: its header takes {} bytes, and the file has {}", length, file.size());
  }
  return file.substr(kLengthBytes, length);
}

struct HeaderEntry {
  Type type = Type::F32;
  std::vector<std::int64_t> shape;
  Extent extent;
};

HeaderEntry read_entry(const std::string& name, const JsonField& field) {
  HeaderEntry entry;
  entry.type = type_of_dtype(field["dtype"].text());
  for (const JsonField& extent : field["shape"].elements()) {
    entry.shape.push_back(extent.whole_number(0));
  }
  if (entry.shape.size() > kMostAxes) fail("it has over {} axes", kMostAxes);
  const std::vector<JsonField> offsets = field["data_offsets"].elements();
  field["data_offsets"].expect(offsets.size() == 2, "a start and an end");
  const std::int64_t start = offsets[0].whole_number(0);
  const std::int64_t bytes = offsets[1].whole_number(start) - start;
  const std::int64_t needed = element_count(entry.shape) * byte_size(entry.type);
  if (bytes != needed) {
    fail("{}{} takes {} bytes, but its offsets span {}", type_name(entry.type),
         bracketed(entry.shape), needed, bytes);
  }
  entry.extent = {start, bytes, name};
  return entry;
}

void check_layout(const std::vector<HeaderEntry>& entries, std::int64_t available) {
  std::vector<Extent> extents;
  extents.reserve(entries.size());
  for (const HeaderEntry& entry : entries) {
    extents.push_back(entry.extent);
  }
  check_extents(extents, available);
  std::int64_t unused = available;
  for (const Extent& extent : extents) {
    unused -= extent.bytes;
  }
  if (unused != 0) fail("{} bytes of its data belong to no tensor", unused);
}

}  // namespace

std::string safetensors_dtype(Type type) {
  std::string name(type_name(type));
  std::ranges::transform(name, name.begin(), [](unsigned char each) { return std::toupper(each); });
  return name;
}

Safetensors parse_safetensors(const Array& file) {
  const std::string_view text = header_of(file.view());
  const Json header = within("its header", [&] { return parse_object(text); });
  Safetensors result;
  std::vector<HeaderEntry> entries;
  for (const auto& item : header.items()) {
    const std::string& name = item.key();
    if (name != "__metadata__") {
      entries.push_back(within("the tensor " + in_quotes(name),
                               [&] { return read_entry(name, {item.value(), ""}); }));
    } else if (!item.value().is_null()) {
      for (const auto& [key, value] : JsonField(item.value(), name).members()) {
        result.metadata[key] = value.text();
      }
    }
  }
  const std::size_t data = kLengthBytes + text.size();
  check_layout(entries, static_cast<std::int64_t>(file.bytes() - data));
  for (const auto& [type, shape, extent] : entries) {
    result.tensors[extent.name] = file.part(data + extent.start, type, shape);
  }
  return result;
}

}  // namespace dojo::checkpoint

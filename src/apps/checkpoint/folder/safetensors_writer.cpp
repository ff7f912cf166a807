#include "apps/checkpoint/folder/safetensors_writer.h"

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/folder/safetensors.h"
#include "support/error.h"
#include "support/mapping.h"

namespace dojo::checkpoint {
namespace {

constexpr std::int64_t kPageBytes = 4096;

}  // namespace

std::int64_t SafetensorsWriter::room_for(const std::string& name) {
  constexpr std::int64_t kTypeShapeAndOffsets = 128;
  return std::ssize(json_text(name)) + kTypeShapeAndOffsets;
}

// The metadata has at least a page.
std::int64_t SafetensorsWriter::header_bytes(std::int64_t room) {
  return ((room / kPageBytes) + 2) * kPageBytes;
}

SafetensorsWriter::SafetensorsWriter(const std::filesystem::path& path, std::int64_t room)
    : data_start_(header_bytes(room)), file_(path, data_start_) {
  if (std::cmp_greater(data_start_, kLargestDocument)) {
    fail("cannot write {}: its header would be over the limit of {} bytes",
         path.filename().string(), kLargestDocument);
  }
}

void SafetensorsWriter::add(const std::string& name, const Array& array) {
  const std::int64_t start = data_bytes_;
  for_each_piece(array, [this](std::string_view piece) {
    file_.write_at(data_start_ + data_bytes_, piece);
    data_bytes_ += std::ssize(piece);
  });
  const Json entry = {{"dtype", safetensors_dtype(array.type())},
                      {"shape", array.shape()},
                      {"data_offsets", {start, data_bytes_}}};
  entries_ += fmt::format(",{}:{}", json_text(name), json_text(entry));
}

void SafetensorsWriter::commit(const std::map<std::string, std::string>& metadata) {
  std::string header = fmt::format(R"({{"__metadata__":{}{}}})", json_text(metadata), entries_);
  const std::uint64_t length = data_start_ - sizeof length;
  if (header.size() > length) internal_error("a safetensors header outgrew its room");
  header.resize(length, ' ');
  file_.write_at(0, {reinterpret_cast<const char*>(&length), sizeof length});
  file_.write_at(sizeof length, header);
  file_.commit();
}

}  // namespace dojo::checkpoint

#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "support/array.h"
#include "support/files.h"

namespace dojo::checkpoint {

/// Writes a safetensors file a tensor at a time. The header comes first in the file and is known
/// last, so room is left for it, and filled up with spaces.
class SafetensorsWriter {
 public:
  /// The most that a tensor's entry takes of the header.
  static std::int64_t room_for(const std::string& name);
  /// Where the data starts, given that much room.
  static std::int64_t header_bytes(std::int64_t room);

  SafetensorsWriter(const std::filesystem::path& path, std::int64_t room);

  void add(const std::string& name, const Array& array);
  void commit(const std::map<std::string, std::string>& metadata);

 private:
  std::int64_t data_start_;
  StagedPieces file_;
  std::string entries_;
  std::int64_t data_bytes_ = 0;
};

}  // namespace dojo::checkpoint

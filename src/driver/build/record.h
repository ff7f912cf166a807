// Lists of byte strings, which the cache keeps and a library says of itself.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/program.h"

namespace dojo {

using Record = std::vector<std::string>;

/// Each field is its length, a newline and its bytes. So one record can be a field of another.
std::string encode_record(const Record& record);

/// Takes the fields of an encoded record in order. Fails if the next is not there.
class RecordReader {
 public:
  explicit RecordReader(std::string_view encoded) : rest_(encoded) {}

  bool is_done() const { return rest_.empty(); }
  std::string_view next();
  std::string text() { return std::string(next()); }
  std::int64_t number();
  RecordReader nested() { return RecordReader(next()); }
  /// All that are left.
  Record rest();

 private:
  std::string_view rest_;
};

/// A program with no body, whose names may be any text.
std::string encode_interface(const Program& interface);
Program decode_interface(RecordReader fields);

}  // namespace dojo

// The fields of a protocol buffer's message.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>

namespace dojo::onnx::proto {

struct Field {
  std::uint32_t tag = 0;
  bool has_bytes = false;
  std::uint64_t number = 0;
  std::string_view bytes;
  /// With its tag, as it stands in the message.
  std::string_view whole;

  std::int64_t integer() const { return static_cast<std::int64_t>(number); }
  std::string text() const { return std::string(bytes); }
};

template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  using protozero::pbf_wire_type;
  const char* start = message.data();
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
    Field field{reader.tag(), reader.wire_type() == pbf_wire_type::length_delimited};
    if (field.has_bytes) {
      const protozero::data_view view = reader.get_view();
      field.bytes = {view.data(), view.size()};
    } else if (reader.wire_type() == pbf_wire_type::varint) {
      field.number = reader.get_uint64();
    } else {
      field.number = reader.wire_type() == pbf_wire_type::fixed32 ? reader.get_fixed32()
                                                                  : reader.get_fixed64();
    }
    field.whole = {start, reader.data().data()};
    start = reader.data().data();
    visit(field);
  }
}

/// The last field with a tag, or an empty one.
inline Field field_of(std::string_view message, std::uint32_t tag) {
  Field found;
  for_each_field(message, [&](const Field& field) {
    if (field.tag == tag) found = field;
  });
  return found;
}

/// The default domain has two spellings.
inline std::string domain_of(const Field& field) {
  return field.bytes == "ai.onnx" ? "" : field.text();
}

inline void add_field(std::string& message, std::uint32_t tag, std::string_view bytes) {
  protozero::pbf_writer(message).add_bytes(tag, bytes.data(), bytes.size());
}

inline void add_field(std::string& message, std::uint32_t tag, std::int64_t number) {
  protozero::pbf_writer(message).add_int64(tag, number);
}

}  // namespace dojo::onnx::proto

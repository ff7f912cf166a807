#include "driver/build/record.h"

#include <charconv>

#include "core/ir/print.h"
#include "core/model/names.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

[[noreturn]] void fail_for_damage() { fail("what it says of itself is damaged"); }

std::vector<std::string> names_in_order(const Program& interface) {
  std::vector<std::string> names = interface.sizes;
  for (const Parameter& parameter : interface.parameters) {
    names.push_back(parameter.buffer.name);
  }
  return names;
}

}  // namespace

std::string encode_record(const Record& record) {
  std::string body;
  for (const std::string& field : record) {
    body += fmt::format("{}\n", field.size());
    body += field;
  }
  return body;
}

std::string_view RecordReader::next() {
  std::size_t length = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
  rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
  if (error != std::errc() || length >= rest_.size()) fail_for_damage();
  const std::string_view field = rest_.substr(1, length);
  rest_.remove_prefix(1 + length);
  return field;
}

std::int64_t RecordReader::number() {
  const std::string_view field = next();
  std::int64_t value = 0;
  if (std::from_chars(field.data(), field.data() + field.size(), value).ec != std::errc())
    fail_for_damage();
  return value;
}

Record RecordReader::rest() {
  Record fields;
  while (!is_done()) {
    fields.push_back(text());
  }
  return fields;
}

std::string encode_interface(const Program& interface) {
  const Record names = names_in_order(interface);
  std::map<std::string, std::string> numbered;
  for (const std::string& name : names) {
    numbered.emplace(name, fmt::format("v{}", numbered.size()));
  }
  Program plain = renamed_interface(interface, numbered);
  plain.name = "interface";
  plain.body.clear();
  return encode_record({interface.name, to_text(plain), encode_record(names)});
}

Program decode_interface(RecordReader fields) {
  const std::string name = fields.text();
  Program plain = read_printed(fields.next());
  plain.name = name;
  const Record numbered = names_in_order(plain);
  const Record names = fields.nested().rest();
  if (names.size() != numbered.size()) fail_for_damage();
  std::map<std::string, std::string> renaming;
  for (std::size_t at = 0; at < names.size(); ++at) {
    renaming[numbered[at]] = names[at];
  }
  return renamed_interface(plain, renaming);
}

}  // namespace dojo

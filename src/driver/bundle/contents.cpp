#include "driver/bundle/contents.h"

#include <algorithm>
#include <cstring>

#include "driver/oci/layout.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::bundle {

std::string Contents::add(const std::string& path, std::string_view content) {
  const auto [entry, is_new] = paths_by_digest_.emplace(oci::sha256(content), path);
  if (is_new && !files_.emplace(path, content).second) internal_error(path + " is added twice");
  return entry->second;
}

std::string Contents::add_to(std::string_view folder, std::string_view content) {
  return add(std::string(folder) + oci::sha256(content), content);
}

std::vector<std::string> Contents::add_in_parts(const std::string& path, std::string_view whole,
                                                std::vector<std::string_view> weights) {
  constexpr std::size_t kSmallestPart = std::size_t{16} << 10U;
  std::ranges::sort(weights, {}, &std::string_view::data);
  std::vector<std::string> parts;
  const char* done = whole.data();
  const auto add_up_to = [&](const char* end) {
    if (end == done) return;
    const std::string name = parts.empty() ? path : fmt::format("{}.{}", path, parts.size());
    parts.push_back(add(name, {done, end}));
  };
  for (const std::string_view part : weights) {
    if (part.size() < kSmallestPart || part.data() < done) continue;
    add_up_to(part.data());
    parts.push_back(add_to(kWeightsFolder, part));
    done = part.data() + part.size();
  }
  add_up_to(whole.data() + whole.size());
  return parts;
}

Json Contents::add_array(std::string_view folder, const Array& array) {
  return {{"type", type_name(array.type())},
          {"shape", array.shape()},
          {"data", add_to(folder, {reinterpret_cast<const char*>(array.data()), array.bytes()})}};
}

Shelf::Shelf(const oci::Files& files) : files_(files) {
  constexpr std::size_t kMostUses = 64;
  for (const auto& [path, content] : files) {
    allowance_ += kMostUses * content.size();
  }
}

const std::string& Shelf::file(const std::string& path) {
  const auto found = files_.find(path);
  if (found == files_.end()) fail("it has no file {}", in_quotes(path));
  if (found->second.size() > allowance_)
    fail("it names {} so often that it would expand without bound", in_quotes(path));
  allowance_ -= found->second.size();
  return found->second;
}

Json Shelf::document(const std::string& path) {
  const std::string& text = file(path);
  try {
    return parse_json(text, "part of a bundle");
  } catch (const Error& error) {
    fail("{}: {}", printable(path), error.what());
  }
}

std::string Shelf::joined(const JsonField& parts) {
  // All are counted before any is copied.
  std::vector<const std::string*> found;
  std::size_t bytes = 0;
  for (const std::string& path : parts.lines()) {
    bytes += found.emplace_back(&file(path))->size();
  }
  std::string whole;
  whole.reserve(bytes);
  for (const std::string* part : found) {
    whole += *part;
  }
  return whole;
}

Array Shelf::array(const JsonField& field) {
  const std::optional<Type> type = type_named(field["type"].line());
  field["type"].expect(type.has_value(), "a type of the notation");
  const std::string& data = file(field["data"].line());
  std::vector<std::int64_t> shape;
  double bytes = byte_size(*type);
  for (const JsonField& extent : field["shape"].elements()) {
    bytes *= static_cast<double>(shape.emplace_back(extent.whole_number(0)));
  }
  field["shape"].expect(bytes == static_cast<double>(data.size()), "the shape of its data");
  const Array array(*type, shape);
  if (!data.empty()) std::memcpy(array.data(), data.data(), data.size());
  return array;
}

}  // namespace dojo::bundle

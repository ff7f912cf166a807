#include "support/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "support/error.h"
#include "support/ownership.h"

namespace dojo {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMostHeaderBytes = 65535;
constexpr std::size_t kMostDimensions = 64;

constexpr std::array<std::pair<Type, std::string_view>, 14> kCodes{{
    {Type::Bool, "b1"},
    {Type::I8, "i1"},
    {Type::U8, "u1"},
    {Type::I16, "i2"},
    {Type::U16, "u2"},
    {Type::I32, "i4"},
    {Type::U32, "u4"},
    {Type::I64, "i8"},
    {Type::F16, "f2"},
    {Type::BF16, "V2"},
    {Type::F32, "f4"},
    {Type::F64, "f8"},
    {Type::C64, "c8"},
    {Type::C128, "c16"},
}};

struct Header {
  Type type = Type::F32;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Reads the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  Header parse() {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      if (std::erase(missing, key) == 0) malformed("it has an unknown or repeated key");
      expect(":");
      if (key == "descr") read_type();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
      if (!accept(",") && !rest_.starts_with("}")) malformed("expected ','");
    }
    if (!missing.empty()) malformed(fmt::format("it has no '{}'", missing.front()));
    skip_spaces();
    if (!rest_.empty()) malformed("there is text after its '}'");
    return header_;
  }

 private:
  [[noreturn]] void malformed(std::string_view why) const {
    fail("{}: the .npy header is malformed: {}", file_, why);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(fmt::format("expected '{}'", token));
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"' && !accept("\"")) malformed("expected a string");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) malformed("a string never ends");
    const std::string_view text = rest_.substr(0, end);
    const auto printable = [](unsigned char c) { return c >= ' ' && c <= '~'; };
    if (!std::ranges::all_of(text, printable)) malformed("a string is not plain text");
    rest_.remove_prefix(end + 1);
    return text;
  }

  void read_type() {
    if (accept("[")) fail("{}: it holds records; save one field as a plain array", file_);
    const std::string_view descr = string();
    const bool has_byte_order = descr.find_first_of("<>|=") == 0;
    const std::string_view code = descr.substr(has_byte_order ? 1 : 0);
    if (code.starts_with("O")) {
      fail("{}: it holds pickled Python objects; save an array of numbers", file_);
    }
    const auto* entry = std::ranges::find(kCodes, code, &std::pair<Type, std::string_view>::second);
    if (entry == kCodes.end()) {
      fail("{}: its dtype, '{}', is not one of Dojo's types", file_, descr.substr(0, 40));
    }
    header_.type = entry->first;
    header_.big_endian = descr.starts_with(">");
  }

  void read_order() {
    header_.fortran_order = accept("True");
    if (!header_.fortran_order) expect("False");
  }

  void read_shape() {
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) malformed("a dimension is not a size");
      if (header_.shape.size() == kMostDimensions) malformed("it has over 64 dimensions");
      header_.shape.push_back(extent);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2 wrote long integers so.
      if (!accept(",") && !rest_.starts_with(")")) malformed("expected ','");
    }
  }

  std::string_view rest_;
  std::string file_;
  Header header_;
};

std::string read_up_to(InputFile& input, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(input.read(bytes.data(), count));
  return bytes;
}

std::string read_header_part(InputFile& input, std::size_t count, const std::string& file) {
  std::string bytes = read_up_to(input, count);
  if (bytes.size() < count) fail("{}: the file is truncated: it ends inside its header", file);
  return bytes;
}

void check_magic(std::string_view start, const std::string& file) {
  if (start == kMagic) return;
  if (start.empty()) fail("{}: the file is empty", file);
  if (start.starts_with("PK")) {
    fail("{}: it is a zip archive (.npz or .pt); save each array with numpy.save", file);
  }
  if (start.starts_with("\x80")) fail("{}: it is a pickle; save the array with numpy.save", file);
  fail("{}: it is not a .npy file; save the array with numpy.save", file);
}

Header read_header(InputFile& input, const std::string& file) {
  check_magic(read_up_to(input, kMagic.size()), file);
  const int version = static_cast<unsigned char>(read_header_part(input, 2, file)[0]);
  if (version < 1 || version > 3) {
    fail("{}: it has .npy version {}, and Dojo reads 1 to 3", file, version);
  }
  const std::string length_bytes = read_header_part(input, version == 1 ? 2 : 4, file);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMostHeaderBytes) {
    fail("{}: its header claims {} bytes, over the limit of {}", file, length, kMostHeaderBytes);
  }
  return HeaderParser(read_header_part(input, length, file), file).parse();
}

std::uint64_t data_bytes(const Header& header, const std::string& file) {
  if (std::ranges::count(header.shape, 0) > 0) return 0;
  std::int64_t bytes = byte_size(header.type);
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      fail("{}: its header claims more elements than can exist", file);
    }
  }
  return static_cast<std::uint64_t>(bytes);
}

void check_length(std::uint64_t found, std::uint64_t needed, const std::string& file) {
  if (found < needed) {
    fail("{}: the file is truncated: its shape needs {} bytes of data, and it has {}", file, needed,
         found);
  }
  if (found > needed) fail("{}: there is more data after its array; save one array a file", file);
}

void swap_bytes(const Array& array) {
  const auto width = static_cast<std::size_t>(byte_size(array.type()));
  std::byte* const end = array.data() + array.bytes();
  for (std::byte* element = array.data(); element != end; element += width) {
    std::reverse(element, element + width);
  }
}

/// NumPy takes any other byte as true; compiled code counts on 0 and 1.
void normalise_bools(const Array& array) {
  std::byte* const begin = array.data();
  const auto is_true = [](std::byte byte) { return byte != std::byte{0}; };
  std::replace_if(begin, begin + array.bytes(), is_true, std::byte{1});
}

/// `stored` has the right shape, but its first subscript varies fastest in memory.
Array from_fortran_order(const Array& stored) {
  const std::vector<std::int64_t>& shape = stored.shape();
  const std::int64_t width = byte_size(stored.type());
  std::vector<std::int64_t> strides(shape.size(), width);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  Array result(stored.type(), shape);
  std::vector<std::int64_t> subscripts(shape.size(), 0);
  std::int64_t offset = 0;
  const std::int64_t count = stored.count();
  for (std::int64_t position = 0; position < count; ++position) {
    std::copy_n(stored.data() + offset, width, result.data() + (position * width));
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++subscripts[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      subscripts[axis] = 0;
    }
  }
  return result;
}

std::string header_for(const Array& array) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPrefixBytes = kMagic.size() + 4;
  std::string shape;
  for (const std::int64_t extent : array.shape()) {
    shape += fmt::format("{}{}", shape.empty() ? "" : ", ", extent);
  }
  if (array.shape().size() == 1) shape += ',';
  std::string text = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}){}",
      byte_size(array.type()) == 1 ? '|' : '<',
      std::ranges::find(kCodes, array.type(), &std::pair<Type, std::string_view>::first)->second,
      shape, kEndOfOwnNpyHeader);
  text.append(kAlignment - 1 - ((kPrefixBytes + text.size()) % kAlignment), ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace

Array read_npy(const std::filesystem::path& path) {
  const std::string file = path.string();
  InputFile input(path);
  const Header header = read_header(input, file);
  const std::uint64_t bytes = data_bytes(header, file);
  // Where the length is known, a false header is caught before it costs any memory.
  check_length(input.remaining().value_or(bytes), bytes, file);
  Array array(header.type, header.shape);
  const std::size_t got = input.read(array.data(), bytes);
  check_length(got + read_up_to(input, 1).size(), bytes, file);
  if (bytes == 0) return array;
  if (header.big_endian) swap_bytes(array.parts());
  if (header.type == Type::Bool) normalise_bools(array);
  return header.fortran_order ? from_fortran_order(array) : array;
}

void stage_npy(StagedFiles& files, const std::filesystem::path& path, const Array& array) {
  const std::string_view data(reinterpret_cast<const char*>(array.data()), array.bytes());
  files.add(path, {header_for(array), data});
}

}  // namespace dojo

#include "apps/chat/jinja/syntax/escapes.h"

#include <charconv>

#include "apps/chat/jinja/values/print.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

/// These start after the backslash, and give how many bytes they read.
std::size_t read_hexadecimal_escape(std::string_view rest, std::string& out, Location location) {
  const std::size_t count = rest[0] == 'x' ? 2 : rest[0] == 'u' ? 4 : 8;
  const std::string_view digits = rest.substr(1, count);
  std::uint32_t code = 0;
  const char* stop = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
  if (static_cast<std::size_t>(stop - digits.data()) != count) {
    fail_at(location, "'\\{}' needs {} hexadecimal digits", rest[0], count);
  }
  if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    fail_at(location, "U+{:04X} is not supported, as UTF-8 cannot hold it", code);
  }
  append_utf8(out, code);
  return 1 + count;
}

std::size_t read_octal_escape(std::string_view rest, std::string& out) {
  const std::string_view digits = rest.substr(0, 3);
  std::uint32_t code = 0;
  const char* stop = std::from_chars(digits.data(), digits.data() + digits.size(), code, 8).ptr;
  append_utf8(out, code);
  return static_cast<std::size_t>(stop - digits.data());
}

std::size_t read_escape(std::string_view rest, std::string& out, Location location) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const char letter = rest[0];
  if (letter == 'N') fail_at(location, "the escape '\\N' is not supported");
  if (letter == 'x' || letter == 'u' || letter == 'U') {
    return read_hexadecimal_escape(rest, out, location);
  }
  if (letter >= '0' && letter <= '7') return read_octal_escape(rest, out);
  const Character character = first_character(rest).value();
  if (const std::size_t found = kLetters.find(letter); found != std::string_view::npos) {
    out += kMeanings[found];
  } else if (character.bytes > 1) {
    // Jinja first writes such a character as an escape, whose backslash this one then escapes.
    out += python_escape(character.code);
  } else if (letter != '\n') {
    out += {'\\', letter};
  }
  return character.bytes;
}

}  // namespace

std::string unescaped(std::string_view body, Location location) {
  std::string text;
  while (!body.empty()) {
    const char byte = body[0];
    body.remove_prefix(1);
    if (byte == '\\') {
      body.remove_prefix(read_escape(body, text, location));
    } else {
      text += byte;
    }
  }
  return text;
}

}  // namespace dojo::chat::jinja

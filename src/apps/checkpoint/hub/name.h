#pragma once

#include <optional>
#include <string>

namespace dojo::checkpoint::hub {

/// `owner/name`, then perhaps `/file.gguf`, then perhaps `@revision`.
struct Name {
  /// `owner/name`.
  std::string repository;
  /// Empty for a whole folder.
  std::string file;
  std::string revision = "main";
  bool has_revision = false;
};

/// Nothing unless the text has that shape, in the characters that the hub allows.
std::optional<Name> parse_name(const std::string& text);

/// Whether it is a commit's 40 hexadecimal digits.
bool is_commit(const std::string& text);
bool is_sha256(const std::string& text);

}  // namespace dojo::checkpoint::hub

// A file of JSON Lines, each with a `prompt` or with `messages`.
#pragma once

#include <filesystem>
#include <vector>

#include "apps/language/sequence.h"
#include "support/json.h"

namespace dojo::language {

struct PromptLine {
  /// Counted from 1, blank lines too.
  std::size_t number = 0;
  Json fields;
  /// As it was written, which keeps digits that no double holds.
  std::string text;
};

/// Fails, with the line, on any that is not such an object.
std::vector<PromptLine> read_prompt_lines(const std::filesystem::path& file);

/// The line with `text` and `finish_reason` at its end.
std::string with_output(const PromptLine& line, const Output& output);
/// Whether each of the file's lines is one of those.
bool holds_outputs(const std::filesystem::path& file);

/// `stop` or `length`, as in OpenAI's API.
const char* finish_reason(Ending ending);

}  // namespace dojo::language

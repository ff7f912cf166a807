#include "apps/language/prompt_lines.h"

#include <fstream>
#include <sstream>

#include "support/error.h"
#include "support/files.h"

namespace dojo::language {
namespace {

Json fields_of(const std::string& line) {
  Json fields = parse_json(line, "an object with a prompt");
  const bool has_prompt = fields.contains("prompt");
  if (has_prompt == fields.contains("messages"))
    fail(R"(expected an object with either "prompt" or "messages")");
  if (has_prompt && !fields["prompt"].is_string()) fail(R"("prompt" must be a string)");
  return fields;
}

}  // namespace

std::vector<PromptLine> read_prompt_lines(const std::filesystem::path& file) {
  std::istringstream text(read_file(file));
  std::vector<PromptLine> lines;
  std::size_t number = 0;
  for (std::string line; std::getline(text, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      lines.push_back({number, fields_of(line)});
    } catch (const Error& error) {
      fail("{}:{}: error: {}", file.string(), number, error.what());
    }
  }
  if (lines.empty()) fail("{} has no prompts", file.string());
  return lines;
}

std::string with_output(const PromptLine& line, const Output& output) {
  Json fields = line.fields;
  fields.erase("text");
  fields.erase("finish_reason");
  fields["text"] = output.text;
  fields["finish_reason"] = finish_reason(output.ending.value());
  return json_text(fields) + "\n";
}

bool holds_outputs(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line.ends_with(R"(","finish_reason":"stop"})") ||
         line.ends_with(R"(","finish_reason":"length"})");
}

const char* finish_reason(Ending ending) { return ending == Ending::Stop ? "stop" : "length"; }

}  // namespace dojo::language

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
  for (const char* added : {"text", "finish_reason"}) {
    if (fields.contains(added))
      fail(R"(it has a "{}" already, which the output would replace)", added);
  }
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
      lines.push_back({number, fields_of(line), line});
    } catch (const Error& error) {
      fail("{}:{}: error: {}", file.string(), number, error.what());
    }
  }
  if (lines.empty()) fail("{} has no prompts", file.string());
  return lines;
}

std::string with_output(const PromptLine& line, const Output& output) {
  const Json added{{"text", output.text}, {"finish_reason", finish_reason(output.ending.value())}};
  return fmt::format("{},{}\n", line.text.substr(0, line.text.rfind('}')),
                     json_text(added).substr(1));
}

bool holds_outputs(const std::filesystem::path& file) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.ends_with(R"(","finish_reason":"stop"})") &&
        !line.ends_with(R"(","finish_reason":"length"})"))
      return false;
  }
  return lines.eof();
}

const char* finish_reason(Ending ending) { return ending == Ending::Stop ? "stop" : "length"; }

}  // namespace dojo::language

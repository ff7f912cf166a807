#include "cli/play/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

#include "cli/play/line_editor.h"
#include "support/diff.h"
#include "support/process.h"

namespace dojo::cli {
namespace {

constexpr const char* kPrompt = "dojo> ";

std::atomic<bool> is_interrupt_pending = false;

bool shows_colour(std::FILE* output) {
  return ::isatty(::fileno(output)) != 0 && !environment_variable("NO_COLOR") &&
         environment_variable("TERM") != "dumb";
}

std::string diff_line_text(const DiffLine& line, bool in_colour) {
  if (line.kind == DiffLine::Kind::Same) return "  " + line.text;
  const bool is_added = line.kind == DiffLine::Kind::Added;
  const std::string text = (is_added ? "+ " : "- ") + line.text;
  return in_colour ? fmt::format("\x1b[{}m{}\x1b[0m", is_added ? 32 : 31, text) : text;
}

}  // namespace

Console::Console(std::FILE* output, Completer completer) : output_(output) {
  // Without SA_RESTART, so that the signal ends a wait for input.
  struct sigaction action{};
  action.sa_handler = [](int) { is_interrupt_pending = true; };
  ::sigaction(SIGINT, &action, nullptr);
  if (::isatty(STDIN_FILENO) != 0) {
    // The line is edited where it can be seen, even if the output goes to a file.
    std::FILE* screen = ::isatty(::fileno(output)) != 0 ? output : stderr;
    editor_ = std::make_unique<LineEditor>(kPrompt, screen, std::move(completer), "play-history");
  }
}

Console::~Console() { std::signal(SIGINT, SIG_DFL); }

void Console::poll() {
  if (is_interrupt_pending.exchange(false)) throw Interrupted();
}

std::optional<std::string> Console::read_line() {
  poll();
  if (editor_) {
    std::optional<std::string> line = editor_->read_line();
    poll();
    if (!line) say("");
    return line;
  }
  std::string line;
  const bool has_line = !std::getline(std::cin, line).fail();
  poll();
  if (!has_line) return std::nullopt;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.ends_with('\r')) line.pop_back();
  say(kPrompt + line);
  return line;
}

void Console::say(const std::string& line) const {
  fmt::print(output_, "{}\n", line);
  std::fflush(output_);
}

void Console::complain(const std::string& line) { fmt::print(stderr, "{}\n", line); }

void Console::show_diff(const std::string& before, const std::string& after) const {
  const bool in_colour = shows_colour(output_);
  const std::vector<Hunk> hunks = diff_hunks(diff_lines(before, after));
  for (const Hunk& hunk : hunks) {
    if (&hunk != &hunks.front()) say("  ...");
    for (const DiffLine& line : hunk.lines) {
      say(diff_line_text(line, in_colour));
    }
  }
}

}  // namespace dojo::cli

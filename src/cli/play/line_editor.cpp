#include "cli/play/line_editor.h"

#include <algorithm>
#include <clocale>
#include <iterator>
#include <sstream>

#include "support/error.h"
#include "support/files.h"
#include "tune/store/machine.h"

namespace dojo::cli {
namespace {

constexpr int kMostHistoryLines = 1000;

Words stored_history(const std::string& file) {
  Words lines;
  const auto directory = file.empty() ? std::nullopt : cache_directory();
  try {
    std::istringstream text(directory ? read_file(*directory / file) : "");
    for (std::string line; std::getline(text, line);) {
      lines.push_back(line);
    }
  } catch (const Error&) {
    return {};
  }
  return lines;
}

/// Reads the file afresh, since another session may have added to it.
void add_to_stored_history(const std::string& file, const std::string& line) {
  const auto directory = cache_directory();
  if (!directory || file.empty()) return;
  Words lines = stored_history(file);
  if (!lines.empty() && lines.back() == line) return;
  lines.push_back(line);
  lines.erase(lines.begin(), lines.end() - std::min<long>(std::ssize(lines), kMostHistoryLines));
  std::string text;
  for (const std::string& kept : lines) {
    text += kept + "\n";
  }
  try {
    make_directories(*directory);
    write_file(*directory / file, text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the game can go on without it.
  }
}

/// Of sorted words. It ends between characters.
std::string common_start(const Words& words) {
  const std::string& first = words.front();
  auto end = std::ranges::mismatch(first, words.back()).in1;
  while (end != first.end() && (static_cast<unsigned char>(*end) & 0xC0U) == 0x80U) {
    --end;
  }
  return {first.begin(), end};
}

}  // namespace

LineEditor::LineEditor(std::string prompt, std::FILE* screen, Console::Completer completer,
                       std::string history_file)
    : prompt_(std::move(prompt)),
      screen_(screen),
      completer_(std::move(completer)),
      history_file_(std::move(history_file)) {
  std::setlocale(LC_CTYPE, "");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  editor_.reset(el_init("dojo", stdin, screen, stderr));
  if (!editor_ || !history_) throw std::bad_alloc();
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, kMostHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  for (const std::string& line : stored_history(history_file_)) {
    enter_in_history(line);
  }
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, give_prompt);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_ADDFN, "dojo-complete", "Complete a word", answer_tab);
  el_set(editor, EL_BIND, "^I", "dojo-complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

std::optional<std::string> LineEditor::read_line() {
  int count = 0;
  const char* typed = el_gets(editor_.get(), &count);
  if (typed == nullptr || count <= 0) return std::nullopt;
  std::string line = typed;
  line.erase(line.find_last_not_of(" \t\r\n") + 1);
  if (!line.empty()) {
    enter_in_history(line);
    add_to_stored_history(history_file_, line);
  }
  return line;
}

LineEditor& LineEditor::owner_of(EditLine* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

char* LineEditor::give_prompt(EditLine* editor) { return owner_of(editor).prompt_.data(); }

unsigned char LineEditor::answer_tab(EditLine* editor, int /*key*/) {
  try {
    return owner_of(editor).complete();
  } catch (const std::exception&) {
    return CC_ERROR;  // Nothing may be thrown through libedit.
  }
}

unsigned char LineEditor::complete() {
  const LineInfo& line = *el_line(editor_.get());
  const std::string typed(line.buffer, line.cursor);
  const std::size_t last_word = typed.find_last_of(' ') + 1;
  const std::string begun = typed.substr(last_word);
  std::istringstream earlier(typed.substr(0, last_word));
  Words choices = completer_({std::istream_iterator<std::string>(earlier), {}});
  std::erase_if(choices, [&](const std::string& choice) { return !choice.starts_with(begun); });
  std::ranges::sort(choices);
  choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
  if (choices.empty()) return CC_ERROR;

  const std::string completed = choices.size() == 1 ? choices.front() + " " : common_start(choices);
  if (completed.size() > begun.size()) {
    el_insertstr(editor_.get(), completed.substr(begun.size()).c_str());
    return CC_REFRESH;
  }
  list_choices(choices);
  return CC_REDISPLAY;
}

void LineEditor::list_choices(const Words& choices) const {
  int columns = 80;
  el_get(editor_.get(), EL_GETTC, "co", &columns, nullptr);
  const std::size_t width = std::ranges::max(choices, {}, &std::string::size).size() + 2;
  const std::size_t per_row = std::max<std::size_t>(static_cast<std::size_t>(columns) / width, 1);
  for (std::size_t position = 0; position < choices.size(); ++position) {
    fmt::print(screen_, "{}{:{}}", position % per_row == 0 ? "\n" : "", choices[position], width);
  }
  fmt::print(screen_, "\n");
}

void LineEditor::enter_in_history(const std::string& line) {
  HistEvent event{};
  history(history_.get(), &event, H_ENTER, line.c_str());
}

}  // namespace dojo::cli

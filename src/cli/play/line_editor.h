// Reads lines from a terminal with libedit.
#pragma once

#include <histedit.h>

#include "cli/play/console.h"

namespace dojo::cli {

/// Tab completes a word. The history is kept in that file of the cache directory, if there are
/// both.
class LineEditor {
 public:
  LineEditor(std::string prompt, std::FILE* screen, Console::Completer completer,
             std::string history_file);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// Nothing after Ctrl-D or Ctrl-C.
  std::optional<std::string> read_line();

 private:
  static LineEditor& owner_of(EditLine* editor);
  static char* give_prompt(EditLine* editor);
  static unsigned char answer_tab(EditLine* editor, int key);
  unsigned char complete();
  void list_choices(const Words& choices) const;
  void enter_in_history(const std::string& line);

  std::string prompt_;
  std::FILE* screen_;
  Console::Completer completer_;
  std::string history_file_;
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
};

}  // namespace dojo::cli

// The player's side of `dojo play`: lines in, from a terminal or a pipe, and text out.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dojo::cli {

using Words = std::vector<std::string>;

/// Ctrl-C was pressed.
struct Interrupted : std::exception {};

class LineEditor;

/// While it exists, Ctrl-C does not end the process. There can be only one.
class Console {
 public:
  /// What may follow some whole words.
  using Completer = std::function<Words(const Words& before)>;

  Console(std::FILE* output, Completer completer);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Throws Interrupted, once for each Ctrl-C.
  static void poll();

  bool is_terminal() const { return editor_ != nullptr; }
  /// Nothing at the end of the input. Throws Interrupted.
  std::optional<std::string> read_line();

  void say(const std::string& line) const;
  /// On standard error.
  static void complain(const std::string& line);
  void show_diff(const std::string& before, const std::string& after) const;

 private:
  std::FILE* output_;
  std::unique_ptr<LineEditor> editor_;
};

}  // namespace dojo::cli

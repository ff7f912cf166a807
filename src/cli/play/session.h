#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/commands.h"
#include "cli/play/console.h"
#include "cli/play/rescue.h"
#include "driver/tune/game.h"

namespace dojo::cli {

/// One run of `dojo play`.
class Session {
 public:
  Session(const Invocation& invocation, const GameFlags& flags);

  /// Until the player quits or the input ends. With piped input, it fails at the end if a file
  /// could not be written, and Ctrl-C ends it.
  void run();
  const Game& game() const { return game_; }
  /// The time last shown, if it is that of the present program.
  std::optional<double> seconds() const { return seconds_; }

 private:
  struct Command {
    std::string_view name;
    std::string_view argument;
    std::string_view purpose;
    void (Session::*action)(const std::string& argument);
  };
  static std::span<const Command> commands();
  static const Command* find_command(const std::string& name);
  static Words first_words();

  /// Reports whatever goes wrong, so that the session can go on.
  void attempt(const std::function<void()>& action);
  void write_out(const std::function<void()>& write);
  void obey(const std::string& line);
  Words completions(const Words& before);
  /// Makes a change, and shows it with the new time.
  void change(const std::function<void()>& make);
  void tell_time(std::optional<double> before);

  void show(const std::string& argument);
  void list_moves(const std::string& word);
  void list_played(const std::string& argument);
  void undo(const std::string& argument);
  void drop(const std::string& number);
  void hint(const std::string& argument);
  void expert(const std::string& argument);
  void reset(const std::string& argument);
  void save(const std::string& file);
  void build(const std::string& directory);
  void help(const std::string& topic);
  void quit(const std::string& argument);

  Source source_;
  BuildOptions options_;
  Force force_;
  Game game_;
  Console console_;
  Rescue rescue_;
  /// Where a plain `save` writes; empty until the player has named a file.
  std::filesystem::path schedule_file_;
  std::optional<double> seconds_;
  bool is_over_ = false;
  /// Why a piped session must fail.
  std::string failure_;
};

}  // namespace dojo::cli

#include "cli/play/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/numbers.h"
#include "cli/report.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "driver/build/library_files.h"
#include "driver/report/manual.h"
#include "frontend/notation/source.h"
#include "support/process.h"
#include "support/suggest.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

Game game_for(const Source& source, const BuildOptions& options, const GameFlags& flags) {
  Game game = start_game(source, options, Console::poll);
  if (!flags.schedule.empty()) play_schedule(game, read_schedule(flags.schedule));
  return game;
}

std::string trimmed(const std::string& text) {
  constexpr const char* kSpace = " \t\r\f\v";
  const std::size_t start = text.find_first_not_of(kSpace);
  if (start == std::string::npos) return "";
  return text.substr(start, text.find_last_not_of(kSpace) + 1 - start);
}

/// No shell has read the line, but players expect this much of one.
std::filesystem::path typed_path(const std::string& text) {
  const bool is_quoted = text.size() > 2 && text.front() == text.back() &&
                         (text.front() == '"' || text.front() == '\'');
  if (is_quoted) return text.substr(1, text.size() - 2);
  const auto home = environment_variable("HOME");
  return home && text.starts_with("~/") ? *home + text.substr(1) : text;
}

std::string comparison(double seconds, double other) {
  const double ratio = std::max(seconds / other, other / seconds);
  if (ratio * kClearlyFaster < 1) return "about the same as";
  const std::string times =
      ratio < 100 ? fmt::format("{:.3g}", ratio) : fmt::format("{:.0f}", ratio);
  return fmt::format("{}x {} than", times, seconds < other ? "faster" : "slower");
}

Words words_of(const Move& move) {
  Words words = move.arguments;
  words.insert(words.begin(), move.kind);
  return words;
}

}  // namespace

Session::Session(const Invocation& invocation, const GameFlags& flags)
    : source_(read_source(invocation.files.front())),
      options_(build_options(invocation.options)),
      force_{invocation.force.is_given, "dojo play --force"},
      game_(game_for(source_, options_, flags)),
      console_(invocation.json ? stderr : stdout,
               [this](const Words& before) { return completions(before); }),
      rescue_(game_.program().name, game_.schedule()),
      schedule_file_(flags.schedule) {}

std::span<const Session::Command> Session::commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"show", "", "print the program and its time", &Session::show},
      {"moves", "[WORD]", "list the legal moves, or those with this word", &Session::list_moves},
      {"history", "", "list the moves played", &Session::list_played},
      {"undo", "", "take back the last move, drop, expert or reset", &Session::undo},
      {"drop", "NUMBER", "take out a move of the history, and keep the rest", &Session::drop},
      {"hint", "", "find a move that is measured to help", &Session::hint},
      {"expert", "", "let the expert go on from here", &Session::expert},
      {"reset", "", "take out all the moves", &Session::reset},
      {"save", "[FILE]", "write the moves as a schedule", &Session::save},
      {"build", "DIR", "write the checked C library", &Session::build},
      {"help", "[WORD]", "explain a move or a command; 'help moves' lists all", &Session::help},
      {"quit", "", "leave, as Ctrl-D does", &Session::quit},
  });
  return kCommands;
}

const Session::Command* Session::find_command(const std::string& name) {
  const auto found = std::ranges::find(commands(), name == "exit" ? "quit" : name, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

Words Session::first_words() {
  Words words = move_names();
  for (const Command& command : commands()) {
    words.emplace_back(command.name);
  }
  return words;
}

void Session::run() {
  const GameSetup& setup = game_.setup();
  const std::string sizes = assignments(setup.timed_sizes);
  console_.say(fmt::format("Timing {} with {}{}. Type a move, or 'help'.\n", setup.source.name,
                           notation::counted(setup.target.threads, "thread"),
                           sizes.empty() ? "" : " at " + sizes));
  attempt([&] { show(""); });
  while (!is_over_) {
    attempt([&] {
      const std::optional<std::string> line = console_.read_line();
      is_over_ = !line;
      if (line) obey(*line);
    });
  }
  if (const auto words = rescue_.parting_words()) Console::complain("dojo: " + *words);
  if (!failure_.empty() && !console_.is_terminal()) throw Error(failure_);
}

void Session::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Interrupted&) {
    console_.say("");
    is_over_ = !console_.is_terminal();
    failure_ = "interrupted";
  } catch (const std::exception& error) {
    Console::complain(fmt::format("error: {}", error.what()));
  }
}

void Session::obey(const std::string& line) {
  const std::string text = trimmed(line);
  if (text.empty() || text.starts_with('#')) return;
  const Move move = parse_move(text.substr(0, text.find('#')));
  if (const Command* command = find_command(move.kind)) {
    // A file's name may hold a `#`, so here a comment needs a space before it.
    const std::string argument = trimmed(text.substr(0, text.find(" #")).substr(move.kind.size()));
    if (command->argument.empty() && !argument.empty()) fail("{} takes nothing", command->name);
    (this->*command->action)(argument);
  } else if (std::ranges::count(move_names(), move.kind) > 0) {
    change([&] { game_.play(move); });
  } else {
    const std::string suggestion = did_you_mean(move.kind, first_words());
    fail("there is no move or command {}{}", move.kind,
         suggestion.empty() ? "; try 'help'" : suggestion);
  }
}

Words Session::completions(const Words& before) {
  if (before.empty() || before == Words{"help"}) return first_words();
  Words choices;
  for (const Move& move : game_.moves()) {
    const Words words = words_of(move);
    if (before == Words{"moves"}) {
      std::ranges::copy_if(words, std::back_inserter(choices),
                           [](const std::string& word) { return !parse_number<long>(word); });
    } else if (words.size() > before.size() &&
               std::equal(before.begin(), before.end(), words.begin())) {
      choices.push_back(words[before.size()]);
    }
  }
  if (!choices.empty() || find_command(before.front())) return choices;
  // The list of legal moves is not all that is legal.
  const Names names = names_of(game_.program());
  return {names.begin(), names.end()};
}

void Session::change(const std::function<void()>& make) {
  const std::string before = to_text(game_.program());
  make();
  rescue_.keep(game_.schedule());
  const std::string after = to_text(game_.program());
  if (after == before) return;
  console_.show_diff(before, after);
  tell_time(std::exchange(seconds_, std::nullopt));
}

void Session::tell_time(std::optional<double> before) {
  seconds_ = game_.seconds();
  std::string line = "time: " + duration_text(*seconds_);
  if (before) line += fmt::format(", {} before", comparison(*seconds_, *before));
  if (!game_.schedule().empty()) {
    try {
      line += fmt::format(", {} the source", comparison(*seconds_, game_.source_seconds()));
    } catch (const Untimed&) {
      line += "; the source has no time";
    }
  }
  console_.say(line);
}

void Session::show(const std::string& /*argument*/) {
  console_.say(to_text(game_.program()));
  tell_time(std::nullopt);
}

void Session::list_moves(const std::string& word) {
  bool any = false;
  for (const Move& move : game_.moves()) {
    if (!move.kind.starts_with(word) && std::ranges::count(move.arguments, word) == 0) continue;
    console_.say(to_text(move));
    any = true;
  }
  if (!any) console_.say(word.empty() ? "no move is legal" : "no legal move has the word " + word);
}

void Session::list_played(const std::string& /*argument*/) {
  if (game_.schedule().empty()) console_.say("no move has been played");
  for (std::size_t number = 1; const Move& move : game_.schedule()) {
    console_.say(fmt::format("{:3}  {}", number++, to_text(move)));
  }
}

void Session::undo(const std::string& /*argument*/) {
  change([&] {
    if (!game_.undo()) fail("there is nothing to undo");
  });
}

void Session::drop(const std::string& number) {
  const std::size_t count = game_.schedule().size();
  if (count == 0) fail("no move has been played");
  const std::size_t chosen = parse_number<std::size_t>(number).value_or(0);
  if (chosen < 1 || chosen > count) fail("drop takes a number from 1 to {}; see 'history'", count);
  change([&] { game_.drop(chosen - 1); });
}

void Session::hint(const std::string& /*argument*/) {
  const std::optional<Hint> found = game_.hint();
  if (!found) {
    console_.say("no move was found that helps");
    return;
  }
  const std::size_t more = found->moves.size() - 1;
  const std::string rest = more == 0 ? "" : " and " + notation::counted(more, "more move");
  const std::string gain = seconds_ ? ", " + comparison(found->seconds, *seconds_) + " now" : "";
  console_.say(fmt::format("try: {}\nwith that{}: {}{}", to_text(found->moves.front()), rest,
                           duration_text(found->seconds), gain));
}

void Session::expert(const std::string& /*argument*/) {
  change([&] {
    const Schedule own = game_.schedule();
    if (!game_.hand_over()) {
      console_.say("the expert finds nothing to improve");
      return;
    }
    Schedule added = game_.schedule();
    for (const Move& move : own) {
      if (!added.empty() && added.front() == move) {
        added.erase(added.begin());
      } else {
        console_.say("the expert takes out " + to_text(move));
      }
    }
    for (const Move& move : added) {
      console_.say("the expert plays " + to_text(move));
    }
  });
}

void Session::reset(const std::string& /*argument*/) {
  if (game_.schedule().empty()) fail("no move has been played");
  change([&] { game_.drop_all(); });
}

void Session::save(const std::string& file) {
  write_out([&] {
    std::filesystem::path path = file.empty() ? schedule_file_ : typed_path(file);
    if (path.empty()) {
      path = game_.program().name + ".schedule";
      if (std::filesystem::exists(path)) {
        fail("{0} exists; to replace it, type 'save {0}'", path.string());
      }
    }
    std::error_code absent;
    const bool replaces = path != schedule_file_ && std::filesystem::is_regular_file(path, absent);
    if (force_.is_given) require_not_input(path, {source_.path});
    save_schedule(game_, path, force_);
    schedule_file_ = path;
    rescue_.note_saved(game_.schedule());
    console_.say(fmt::format("saved {} in {}{}", notation::counted(game_.schedule().size(), "move"),
                             path.string(), replaces ? ", in place of those that it held" : ""));
  });
}

void Session::build(const std::string& directory) {
  write_out([&] {
    if (directory.empty()) fail("build takes the directory to write to");
    require_room_for_library(source_, options_, typed_path(directory), force_);
    const Build built = build_position(game_, source_, options_);
    warn(built.artifacts.warnings);
    for (const std::filesystem::path& file : write_library(built, typed_path(directory), force_)) {
      console_.say("wrote " + file.string());
    }
    console_.say("wrote " + schedule_path(built, typed_path(directory)).string());
  });
}

void Session::write_out(const std::function<void()>& write) {
  try {
    write();
  } catch (const Error& error) {
    failure_ = fmt::format("not all files were written: {}", error.what());
    throw;
  }
}

void Session::help(const std::string& topic) {
  const auto explain = [&](const Command& command) {
    const std::string usage = fmt::format("{} {}", command.name, command.argument);
    console_.say(fmt::format("  {:<14} {}", usage, command.purpose));
  };
  if (topic.empty()) {
    console_.say("Type a move, as 'moves' lists them, or a command. Tab completes both.");
    std::ranges::for_each(commands(), explain);
  } else if (topic == "moves") {
    console_.say(summary_of_moves());
  } else if (const Command* command = find_command(topic)) {
    explain(*command);
  } else if (const std::string manual = manual_of_move(topic); !manual.empty()) {
    console_.say(manual);
  } else {
    fail("there is no move or command {}{}", topic, did_you_mean(topic, first_words()));
  }
}

void Session::quit(const std::string& /*argument*/) { is_over_ = true; }

}  // namespace dojo::cli

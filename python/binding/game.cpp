#include "binding/game.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "binding/building.h"
#include "binding/kernel.h"
#include "core/ir/print.h"
#include "driver/tune/game.h"

namespace dojo::python {
namespace {

namespace fs = std::filesystem;
namespace nb = nanobind;

using Texts = std::vector<std::string>;

/// Lets Python's signal handlers run, and passes on the KeyboardInterrupt that they may raise.
void poll_signals() {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

Texts texts_of(const std::vector<Move>& moves) {
  Texts texts;
  texts.reserve(moves.size());
  for (const Move& move : moves) {
    texts.push_back(to_text(move));
  }
  return texts;
}

/// Every call gives up the GIL, so threads take turns by a lock of its own.
class PythonGame {
 public:
  PythonGame(Source source, const Options& options)
      : source_(std::move(source)),
        options_(build_options(options)),
        game_(start_game(source_, options_, poll_signals)) {}

  template <class Action>
  auto with_game(const Action& action) {
    const Building building;
    const std::scoped_lock lock(mutex_);
    return action(game_);
  }

  std::unique_ptr<PythonKernel> compile() {
    return with_game([this](const Game& game) {
      return std::make_unique<PythonKernel>(build_position(game, source_, options_), options_);
    });
  }

 private:
  Source source_;
  BuildOptions options_;
  Game game_;
  std::mutex mutex_;
};

/// Turns a function of a Game into a method.
template <class Result, class... Arguments>
auto method(Result (*function)(Game&, Arguments...)) {
  return [function](PythonGame& self, Arguments... arguments) {
    return self.with_game([&](Game& game) { return function(game, arguments...); });
  };
}

Texts legal_texts(Game& game) { return texts_of(game.moves()); }
Texts played_texts(Game& game) { return texts_of(game.schedule()); }
std::string program_text(Game& game) { return to_text(game.program()); }
Sizes timed_sizes(Game& game) { return game.setup().timed_sizes; }
void play_move(Game& game, const std::string& move) { game.play(parse_move(move)); }
double step_move(Game& game, const std::string& move) { return game.step(parse_move(move)); }
void load_file(Game& game, const fs::path& path) { play_schedule(game, read_schedule(path)); }
void save_file(Game& game, const fs::path& path, bool force) {
  save_schedule(game, path, Force{force, "force=True"});
}
void drop_move(Game& game, std::size_t place) { game.drop(place); }
bool hand_over(Game& game) { return game.hand_over(); }
bool undo_change(Game& game) { return game.undo(); }
void reset_game(Game& game) { game.reset(); }
double present_seconds(Game& game) { return game.seconds(); }
double speedup(Game& game) { return game.source_seconds() / game.seconds(); }

std::optional<std::string> hinted_move(Game& game) {
  const std::optional<Hint> hint = game.hint();
  if (!hint) return std::nullopt;
  return to_text(hint->moves.front());
}

std::unique_ptr<PythonGame> game_of_file(const fs::path& path, const Options& options) {
  return std::make_unique<PythonGame>(read_source(path), options);
}

std::unique_ptr<PythonGame> game_of_text(const nb::bytes& text, const Options& options) {
  Source source{{text.c_str(), text.size()}};
  const Building building;
  return std::make_unique<PythonGame>(std::move(source), options);
}

}  // namespace

void define_game(nb::module_& module) {
  nb::class_<PythonGame>(module, "Game")
      .def_static("of_file", game_of_file, nb::call_guard<Building>())
      .def_static("of_text", game_of_text)
      .def("moves", method(legal_texts))
      .def("schedule", method(played_texts))
      .def("program", method(program_text))
      .def("timed_sizes", method(timed_sizes))
      .def("play", method(play_move))
      .def("step", method(step_move))
      .def("load", method(load_file))
      .def("save", method(save_file))
      .def("drop", method(drop_move))
      .def("expert", method(hand_over))
      .def("undo", method(undo_change))
      .def("reset", method(reset_game))
      .def("seconds", method(present_seconds))
      .def("speedup", method(speedup))
      .def("hint", method(hinted_move))
      .def("compile", &PythonGame::compile);
}

}  // namespace dojo::python

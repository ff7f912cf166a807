#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ir/program.h"

namespace dojo {

/// A small rewrite that cannot change a program's result, as in `split c.i 6`.
struct Move {
  std::string kind;
  std::vector<std::string> arguments;
  bool operator==(const Move&) const = default;
};

using Schedule = std::vector<Move>;

struct Optimised {
  Program program;
  /// The moves that lead to it.
  Schedule schedule;
};

/// Says why a move cannot be played.
class Refusal : public Error {
 public:
  using Error::Error;
};

struct Played {
  Program program;
  /// The names that the move introduced, in the order that its description gives.
  std::vector<std::string> names;
};

/// Throws a Refusal if the move is malformed or not legal here.
Played play(const Program& program, const Move& move);
Program replay(const Program& program, const Schedule& schedule);

enum class Hardware : std::uint8_t { Cpu, Gpu };

/// Every site of every kind of move, with a few values for each number. play() decides which of
/// them are legal.
std::vector<Move> candidate_moves(const Program& program, Hardware hardware = Hardware::Cpu);

/// Plays `open` on every array statement and reduction, which leaves the plain loops.
Program open_all(const Program& program);

std::string to_text(const Move& move);
Move parse_move(std::string_view line);

}  // namespace dojo

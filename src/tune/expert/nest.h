// A loop nest reduced to what decides its speed: trip counts, strides and operations.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/analysis/contraction.h"
#include "tune/expert/player.h"

namespace dojo::expert {

/// An array access in a nest.
struct Operand {
  std::string buffer;
  /// The step in elements for each loop that moves it; NaN where there is no steady step.
  std::map<std::string, double> strides;
  int element_bytes = 4;
  bool is_store = false;
  /// Several loops move one subscript, so neighbouring iterations read overlapping elements.
  bool is_window = false;
  /// It is read only where some condition holds.
  bool is_guarded = false;
  /// Nothing in the nest writes it and it is always in bounds, so it can be packed.
  bool is_steady = false;
  /// It is known at build time, so packing it costs nothing.
  bool is_constant = false;
  /// The likely size of its whole buffer.
  double bytes = 0;
  /// The loops inside which its buffer is declared: in their lanes it is always contiguous.
  Names private_to;

  bool uses(const std::string& loop) const { return strides.contains(loop); }
  double stride(const std::string& loop) const { return uses(loop) ? strides.at(loop) : 0; }
};

struct SharedLoop {
  std::string name;
  double extent = 1;
};

/// A loop, with the statements that stand directly in it.
struct Nest {
  std::string name;
  double extent = 1;
  /// The extent is known only when the kernel is called, or changes as it runs.
  bool is_open = false;
  /// It runs at the likely sizes. One that does not is kept small.
  bool is_likely = true;
  /// It does little of a long kernel's work, so it gets one register and a few copies at most.
  bool is_slight = false;
  /// Its iterations are independent.
  bool is_free = false;
  bool can_vectorise = false;
  bool holds_only_a_loop = false;
  /// That loop stops where this one's index says. Inside it, this one's start would move.
  bool ends_inner = false;
  /// The bounds of some loop inside use its index.
  bool bounds_inner = false;
  /// If it is short and its index picks among formulas: how many. Written out, it needs no tests.
  int cases = 0;
  std::vector<Operand> operands;
  /// Arithmetic instructions in one iteration.
  double operations = 0;
  /// The outer scalars or elements that each iteration accumulates into, and one such statement.
  int accumulators = 0;
  std::string accumulating;
  /// The loop that a matrix unit does, if that is all its body. It counts as one statement, and
  /// each group of terms as one element.
  std::string unit_loop;
  const MatrixUnit* unit = nullptr;
  std::vector<Nest> inner;
  /// For the top loop of a nest: the free loops around it and its neighbours, outermost first.
  std::vector<SharedLoop> shared;

  int terms_in_step() const { return unit ? unit->terms : 1; }
};

Nest describe(const Player& player, const std::string& loop, const Words& shared = {});

/// The loop, then its only inner loop, and so on.
std::vector<const Nest*> spine_of(const Nest& nest);
/// The loops at the top of the nest that are free and hold nothing but the next one.
std::vector<const Nest*> free_loops(const Nest& nest);
/// Of the sum in an innermost loop, whose second side is the operands that `is_second` picks.
Sides sides_of(const Nest& terms, const std::function<bool(const Operand&)>& is_second);
/// The product of the extents.
double trips(const std::vector<const Nest*>& loops);

/// How many elements of the loop's commonest type fill a register.
int lanes_of(const Player& player, const std::string& loop);

}  // namespace dojo::expert

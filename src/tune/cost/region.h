// A program as a tree of straight-line blocks, with how often each of them runs.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <vector>

#include "core/ir/traverse.h"
#include "core/target/target.h"

namespace dojo::cost {

/// What one step of a block covers.
struct Tile {
  /// For each loop around the block, outermost first: its registers or copies in step.
  std::vector<int> copies;
  /// The last register is not full.
  bool is_masked = false;
  auto operator<=>(const Tile&) const = default;
};

/// The kernel's body, a loop's body or one side of an `if`.
struct Region {
  const Block* block = nullptr;
  /// Null unless this is a loop's body.
  const Loop* loop = nullptr;
  /// Null unless this is a side of an `if`, which then runs where the condition is `side`.
  const If* branch = nullptr;
  bool side = true;
  const Region* parent = nullptr;
  /// The loops around the block, outermost first, its own too.
  std::vector<const Region*> loops;
  std::list<Region> children;
  /// Of a vector loop: the lanes of one register.
  int lanes = 1;

  // All counts are for one call.
  /// How often the loop is started.
  double entries = 0;
  double iterations = 0;
  std::map<Tile, double> steps;
  double all_steps = 0;

  /// The mean number of iterations, and how many of them run in step.
  double extent() const { return entries > 0 ? iterations / entries : 0; }
  double group() const;
  /// The position in `loops` of the vector loop, if there is one.
  std::optional<std::size_t> vector_depth() const;
};

/// Refers to the program, which must outlive it.
struct Outline {
  Outline(const Program& program, const Sizes& sizes, const Target& target);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  Region root;
  /// In the order of the text.
  std::vector<const Region*> regions;
  Buffers buffers;
  /// Where each temporary is declared.
  std::map<std::string, const Region*> homes;
  /// The sizes, and each index in the middle of its range.
  Sizes middle;

  const Region& home_of(const std::string& buffer) const;
};

}  // namespace dojo::cost

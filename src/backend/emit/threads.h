// A threaded loop becomes two functions: one runs a range of its iterations, and one shares the
// ranges out. A compiler that outlines the loop itself loses `restrict` and reloads what it
// captures.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/emit/expression.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

struct ThreadedLoop {
  /// Of the function that shares out the work.
  std::string name;
  std::int64_t step = 1;
  code::Threading threading;
  /// The loop may raise the emitter's own `status`, so the functions return it.
  bool reports = false;
  std::vector<Binding> captured;
  /// The loop as C, from the emitter's own `start` to its `stop`.
  std::string loop;
};

/// What a thread does once it has run its share.
std::string print_closing(const code::Threading& threading, Unit& unit);

std::string define_threaded(const ThreadedLoop& loop, Unit& unit);

/// The caller declares the emitter's own `workers`, an int that starts at 0.
std::string call_threaded(const ThreadedLoop& loop, const Expression& start, const Expression& stop,
                          const Expression& worthwhile, Unit& unit);

}  // namespace dojo::emit

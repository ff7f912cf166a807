// Where in a program each access and each temporary stands.
#pragma once

#include <vector>

#include "core/analysis/uses.h"

namespace dojo::safety {

/// What encloses a statement, outermost first. It points into the program.
struct Place {
  std::vector<const Loop*> loops;
  std::vector<const If*> branches;
  std::vector<Range> ranges;
  std::vector<Guard> guards;
};

/// The use's ranges start with those of `loops`, and its guards with those of `branches`.
struct Site {
  Use use;
  std::vector<const Loop*> loops;
  std::vector<const If*> branches;
};

struct Temporary {
  Buffer buffer;
  Location location;
  Place place;
};

struct Sites {
  /// In the order of uses_in(), without prefetches.
  std::vector<Site> accesses;
  std::vector<Temporary> temporaries;
};

/// Given `buffers`, only theirs.
Sites sites_of(const Program& program, const Names* buffers = nullptr);

}  // namespace dojo::safety

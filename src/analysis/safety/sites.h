// Where in a program each access and each temporary stands.
#pragma once

#include <vector>

#include "analysis/facts.h"
#include "analysis/uses.h"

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

Sites sites_of(const Program& program);

/// What is known under some ranges and guards. Nothing is concluded from the elements of `changing`
/// buffers, which may have been overwritten since they were tested.
Facts facts_under(Facts facts, const std::vector<Range>& ranges, const std::vector<Guard>& guards,
                  const Names& changing);

}  // namespace dojo::safety

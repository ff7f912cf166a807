// Which elements of a buffer may have been written by a given moment.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/safety/sites.h"
#include "core/analysis/safety/translator.h"

namespace dojo::safety {

/// The name that sets give to an element's position along one axis.
std::string coordinate(std::size_t axis);

/// Relates the coordinates to the variables of an access.
Region element_of(const Access& access, Translator& translator);

/// The way that some `if` blocks are taken to go wherever the data could make them.
using Scenario = std::map<const If*, bool>;

/// The writes to one buffer. What cannot be described exactly counts as written.
class Writes {
 public:
  /// `sites` are the buffer's accesses, in order. `depth` loops enclose its declaration.
  Writes(const std::vector<const Site*>& sites, std::size_t depth, Scenario scenario,
         Translator& translator);

  /// The part of `elements` that nothing has written when the access at `position` runs.
  Set unwritten_before(std::size_t position, Set elements);
  /// The part of `elements` that nothing writes.
  Set never_written(Set elements);

 private:
  struct Write {
    std::size_t position = 0;
    /// Entry n holds the elements written while the n outermost indices keep their values.
    std::vector<std::optional<Set>> by_depth;
  };

  Set written(Write& write, std::size_t depth);
  Set written_once(const Site& site);
  Set written_in_earlier_iterations(Write& write, std::size_t depth);

  const std::vector<const Site*>& sites_;
  std::size_t depth_;
  Scenario scenario_;
  Translator& translator_;
  std::vector<Write> writes_;
};

}  // namespace dojo::safety

// Chooses the values of open sizes at which a library is tried.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/run/check/random.h"
#include "core/analysis/uses.h"
#include "core/ir/program.h"

namespace dojo::check {

/// The guess for a range whose bounds are read from data.
inline constexpr std::int64_t kUnknownExtent = 8;

/// Roughly what one call takes.
struct Cost {
  /// Reads and writes of elements.
  double accesses = 0;
  /// Of the parameters and results.
  double bytes = 0;
};

double bytes_at(const Buffer& buffer, const Sizes& sizes);
/// Roughly how often the inside of some nested ranges runs. Adds their middle values to the sizes.
double mean_trips(const std::vector<Range>& ranges, Sizes& midpoints);

class SizeChooser {
 public:
  SizeChooser(const Program& program, std::uint64_t seed);

  /// Valid sizes as near to `typical` as may be, with moderate values for those that it lacks.
  std::optional<Sizes> main_sizes(const Sizes& typical);
  /// Distinct valid sizes that are cheap to run: empty, tiny, awkward, and long in each direction.
  std::vector<Sizes> other_sizes();
  Cost cost(const Sizes& sizes) const;

 private:
  /// How many requirements the sizes break, and how many dimensions they make negative.
  int faults(const Sizes& sizes) const;
  /// The same, with empty dimensions counted too.
  int flaws(const Sizes& sizes) const;
  int dimensions_below(std::int64_t least, const Sizes& sizes) const;
  bool repair(Sizes& sizes) const;
  bool repair_one(Sizes& sizes, const std::string& name) const;
  bool is_cheap(const Sizes& sizes) const;
  void shrink(Sizes& sizes, const Names& kept) const;
  /// Gives the sizes that `given` lacks some of `values`, with as few flaws as a few tries find.
  Sizes draw(std::span<const std::int64_t> values, const Sizes& given = {});

  const Program& program_;
  std::vector<Use> uses_;
  /// Sizes that only count the trips of a loop, and the rest.
  std::vector<std::string> step_counts_;
  std::vector<std::string> extents_;
  Random random_;
};

/// ` at N=3, M=5`, or nothing if no size is open.
std::string at_sizes(const Program& program, const Sizes& sizes);

}  // namespace dojo::check

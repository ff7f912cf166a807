// Reads as much of a program's outputs from the reference as a budget allows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/interpreter/reference/reference.h"

namespace dojo::check {

/// In the reference's units of work, which are roughly nanoseconds.
struct Effort {
  /// For reading elements, beside large parts that they share, such as a batch's statistics.
  std::int64_t sample = 0;
  /// For everything.
  std::int64_t limit = 0;
};

/// How much a sample of an output can show, from the least to the most.
enum class Power : std::uint8_t {
  Loose,    ///< Too few elements, or too few whose bound would show a wrong value.
  Trivial,  ///< Nearly all are 0, whatever the statements did.
  Coarse,   ///< It would show a wrong value, but perhaps not a slightly wrong or a rare one.
  Thorough,
};

struct Tally {
  std::int64_t elements = 0;
  /// Of the sampled: those with any bound, and those whose bound would show a wrong value.
  std::int64_t known = 0;
  std::int64_t tight = 0;
  /// The limit on work left some output with too small a sample.
  bool starved = false;
  /// Of the weakest output.
  Power power = Power::Thorough;

  bool is_convincing() const { return power > Power::Loose; }
};

/// Flat positions in each output.
using Positions = std::map<std::string, std::vector<std::int64_t>>;

/// Takes an output's name, the array, a flat position and what should be there.
using ElementVisitor =
    std::function<void(const std::string&, const Array&, std::int64_t, const reference::Estimate&)>;

/// The parameters that a program writes.
std::vector<std::string> outputs_of(const Program& program);

/// Visits the elements that are known among the `suspects` and a sample of the outputs.
Tally survey(const Program& program, const Arguments& arguments, reference::Reference& reference,
             const Effort& effort, std::uint64_t seed, const Positions& suspects = {},
             const ElementVisitor& visit = {});

}  // namespace dojo::check

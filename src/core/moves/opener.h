#pragma once

#include <optional>

#include "core/moves/turn.h"

namespace dojo {

/// Asks for a reduction to be taken in blocks of `size` values of one of its indices.
struct Blocking {
  std::string index;
  std::int64_t size = 0;
};

/// Turns array statements and reductions into loops over scalar assignments.
class Opener {
 public:
  Opener(Turn& turn, std::optional<Blocking> blocking)
      : turn_(turn), blocking_(std::move(blocking)) {}

  Block open(const Block& block, const Facts& facts);
  bool used_blocking() const { return used_blocking_; }

 private:
  /// Where the statements that compute a value go, and what is known there.
  struct Place {
    Block& block;
    Facts facts;
  };
  /// The loops of one or more reductions, outside and inside their partial results.
  struct Nest {
    std::vector<Range> outer;
    std::vector<Range> inner;
    Substitution values;
  };

  void open(const Stmt& stmt, Place place);
  void open_assignment(const Stmt& stmt, Place place);
  /// Loops over `ranges` around what `fill` adds to the innermost place.
  void loops(const std::vector<Range>& ranges, Place place, const std::function<void(Place)>& fill);
  std::vector<Range> as_loops(const std::vector<Range>& ranges, Substitution& renaming);

  Expr value(const Expr& expr, Place place);
  Index value(const Index& index, Place place);
  Expr lazy_value(const Apply& apply, Place place);
  std::vector<Expr> reductions(const std::vector<Expr>& alike, Place place);
  Expr arg_reduction(const Reduce& reduction, Place place);
  Nest plan_nest(const std::vector<Range>& ranges, bool must_block, const Facts& facts);
  Buffer scalar(const std::string& suffix, Type type, const std::optional<Expr>& initial,
                Block& block);
  void add(Block& block, const Buffer& target, const Expr& value,
           std::optional<Reduction> accumulate = std::nullopt);

  Turn& turn_;
  std::optional<Blocking> blocking_;
  bool used_blocking_ = false;
  /// The statement being opened, from which new names derive.
  std::string stem_;
  Location location_;
};

}  // namespace dojo

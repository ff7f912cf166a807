// Lowering blocks and loops.
#pragma once

#include "backend/lower/scope.h"

namespace dojo::lowering {

/// Where statements are lowered: a Scope for each register.
struct Setting {
  Frame* frame = nullptr;
  Facts facts;
  const Group* group = nullptr;
  /// One for each register, or none.
  std::vector<code::Value> guards;
  bool is_threaded = false;

  int registers() const { return group ? group->registers() : 1; }
  Scope scope(int register_number) const;
  /// For what is done once for all the registers.
  Scope shared_scope() const;
};

void lower_block(const Block& block, const Setting& setting);
void lower_vector_loop(const Loop& loop, const Setting& setting);

/// Adds a loop over `range`, whose bounds read no data. `fill` lowers the body of `loop` into it.
void add_loop(const Loop& loop, const Range& range, bool parallel, const Setting& setting,
              const std::function<void(const Setting&)>& fill);

/// The lanes of all the values, joined into one scalar.
code::Value join_lanes(std::vector<code::Value> registers, Reduction reduction);
/// Joins a scalar with one element.
void accumulate_scalar(const Access& target, Reduction reduction, const code::Value& term,
                       const Scope& scope);

}  // namespace dojo::lowering

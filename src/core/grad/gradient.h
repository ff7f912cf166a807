// Reverse mode, from one Program to another.
#pragma once

#include "core/grad/ledger.h"
#include "core/grad/sweep.h"

namespace dojo::grad {

class Differentiator {
 public:
  /// Fails unless `wrt` names float parameters. With `returns_value` the results come first, and
  /// then the final value of each `inout` parameter.
  Differentiator(const Program& program, const std::vector<std::string>& wrt, bool returns_value);

  /// `NAME_grad` takes the parameters, then a seed for each float result and `inout` parameter, and
  /// returns a slope for each of `wrt`. It is yet to go through finalise().
  Program gradient(Plan plan = {}) const;

  void set_while_room(WhileRoom room) { subject_.while_room = std::move(room); }

  Ledger ledger(const Sizes& sizes) const;

 private:
  void add_seed(const Buffer& output, const std::string& name);
  void add_slopes(const Names& active, const std::map<std::string, Buffer>& wanted);
  Names results() const;

  /// Its signature, with no body.
  Program gradient_;
  Draft draft_;
  Subject subject_;
  /// What starts and ends the slopes of parameters.
  Block clearing_;
  Block finishing_;
};

}  // namespace dojo::grad

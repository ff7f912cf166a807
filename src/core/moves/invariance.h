#pragma once

#include "core/ir/traverse.h"

namespace dojo {

/// Tells which values stay the same throughout a loop.
class Invariance {
 public:
  explicit Invariance(const Stmt& loop) : changing_(buffers_written({loop})) {
    changing_.merge(buffers_declared({loop}));
    for_each_stmt({loop}, [&](const Stmt& stmt) {
      if (const auto* inner = stmt.as<Loop>()) indices_.insert(inner->range.name);
    });
  }

  bool holds_for(const Expr& value) const {
    return !intersects(variables_of(value), indices_) &&
           !intersects(buffers_read(value), changing_);
  }

 private:
  Names changing_;
  Names indices_;
};

}  // namespace dojo

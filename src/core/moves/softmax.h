// Finding a maximum, and the later sums that weigh their terms by `exp(score - maximum)`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/moves/site.h"

namespace dojo {

/// A sum of `exp(score - maximum)` times what does not depend on the maximum.
struct WeightedSum {
  /// The statement that holds it, and the sum as it stands there.
  std::string statement;
  Expr original;
  /// The statement's own index for each of Softmax::rows and of `columns`.
  Substitution indices;
  /// The statement's other indices that the sum uses.
  std::vector<Range> columns;
  /// One term, which reads the scalar kWeight for the exponential.
  Expr term;
  /// Each term is also divided by this earlier sum, which is of the weights alone.
  std::optional<std::size_t> divisor;
};

inline constexpr const char* kWeight = "#weight";

Expr with_weight(const Expr& term, const Expr& weight);

/// Its indices have names that no program can: the user's, and then one or more `#`.
struct Softmax {
  /// The indices of the maximum's statement, and that of the maximum itself.
  std::vector<Range> rows;
  Range along;
  /// With the temporaries that nothing else reads inlined.
  Expr score;
  std::vector<WeightedSum> sums;
  /// Temporaries that nothing reads once the maximum and the sums are taken from `score`.
  Names spent;
  /// Some other statement reads the weights, as the last one of a plain softmax does.
  bool keeps_weights = false;
};

/// The name that an index of a Softmax had in the program.
std::string written_name(const std::string& index);

/// Whether the statement's whole value is a maximum of floats over one index.
bool is_plain_maximum(const Stmt& stmt);

/// Nothing unless the statement at `site` is such a maximum, and some later one has such a sum.
std::optional<Softmax> find_softmax(const Program& program, const Site& site);

/// Replaces the outermost reductions of a statement for which `replace` gives something.
Stmt with_reductions(const Stmt& stmt,
                     const std::function<std::optional<Expr>(const Expr&)>& replace);

}  // namespace dojo

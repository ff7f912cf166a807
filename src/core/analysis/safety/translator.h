// From a program's indices, ranges and conditions to sets.
#pragma once

#include <isl/aff.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/analysis/safety/set.h"
#include "core/analysis/uses.h"

namespace dojo::safety {

/// Holds every point at which something is true, and no other if it is exact.
struct Region {
  Set set;
  bool exact = true;
};

Region operator&(const Region& a, const Region& b);
Region operator|(const Region& a, const Region& b);

/// Must outlive the sets that it makes.
///
/// A term of sizes that is not quasi-affine, such as `N * M`, gets a name of its own. A set is then
/// still right at every true value of that name, but also has points that no sizes give.
class Translator {
 public:
  explicit Translator(const Program& program);

  /// Starts a new question: TooHard is thrown once it has taken too long.
  void renew_allowance();

  Set everything() const;
  Set nothing() const;
  Region nonnegative(const Index& index);
  Region equal(const Index& a, const Index& b);
  Region where(const Piece& piece);
  Region where(const Expr& condition, bool truth = true);
  Region where(const Range& range);
  /// The values of sizes and enclosing indices with which an access runs.
  Region where(const Use& use);

  /// The sizes at which a set has a point.
  Set sizes_of(const Set& set) const;
  const Names& sizes() const { return sizes_; }
  /// The terms that were given names.
  const Substitution& named_terms() const { return named_terms_; }

 private:
  using Function = Handle<isl_pw_aff, isl_pw_aff_copy, isl_pw_aff_free>;

  Region unknown() const { return {everything(), false}; }
  std::optional<Region> nonnegative_by_cases(const Index& index);
  Region compare(Op op, const Index& difference, bool truth);

  Function constant(std::int64_t value) const;
  Function variable(const std::string& name) const;
  std::optional<Function> function_of(const Index& index);
  std::optional<Function> function_of(const Atom& atom);
  std::optional<Function> function_of(const Expr& value);
  std::optional<Function> named(const Index& term);

  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> context_;
  Names sizes_;
  Substitution named_terms_;
};

}  // namespace dojo::safety

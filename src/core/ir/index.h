#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace dojo {

class Expr;
struct AtomNode;

/// What an Index is a polynomial in: a variable, or an operation that polynomials cannot express.
class Atom {
 public:
  explicit Atom(std::shared_ptr<const AtomNode> node) : node_(std::move(node)) {}
  const AtomNode* operator->() const { return node_.get(); }
  std::strong_ordering operator<=>(const Atom& other) const;
  bool operator==(const Atom& other) const { return (*this <=> other) == 0; }

 private:
  std::shared_ptr<const AtomNode> node_;
};

/// A sorted, non-empty product of atoms and its non-zero coefficient.
struct Term {
  std::vector<Atom> factors;
  std::int64_t coefficient = 1;
  std::strong_ordering operator<=>(const Term&) const = default;
};

/// A size, bound or subscript: an integer polynomial in canonical form, so that == is cheap and
/// `(i + 1) - i` is the constant 1. Arithmetic fails with an Error if a coefficient overflows.
class Index {
 public:
  Index(std::int64_t constant = 0) : constant_(constant) {}  // NOLINT(*-explicit-*)
  explicit Index(Term term);
  explicit Index(const Atom& atom) : Index(Term{{atom}, 1}) {}
  /// A size or a loop index.
  static Index variable(const std::string& name);

  const std::vector<Term>& terms() const { return terms_; }
  std::int64_t constant_term() const { return constant_; }
  std::optional<std::int64_t> as_constant() const;
  /// Null unless the index is exactly one atom.
  const Atom* as_atom() const;
  /// Null unless the index is exactly one variable.
  const std::string* as_variable() const;

  friend Index operator+(const Index& a, const Index& b);
  friend Index operator*(const Index& a, const Index& b);
  std::strong_ordering operator<=>(const Index&) const = default;

 private:
  std::vector<Term> terms_;
  std::int64_t constant_ = 0;
};

enum class AtomKind : std::uint8_t { Variable, Quotient, Remainder, Min, Max, Data };

struct AtomNode {
  AtomKind kind = AtomKind::Variable;
  std::string name;             ///< Of a Variable.
  std::vector<Index> operands;  ///< Two for Quotient and Remainder, two or more for Min and Max.
  std::shared_ptr<const Expr> data;  ///< Of Data: an integer value, usually read from an array.
};

Index operator-(const Index& a);
Index operator-(const Index& a, const Index& b);
/// `//` and `%`: they round down, and give 0 for a divisor of 0.
Index floor_div(const Index& a, const Index& b);
Index floor_mod(const Index& a, const Index& b);
Index ceil_div(const Index& a, std::int64_t b);
Index min(const Index& a, const Index& b);
Index max(const Index& a, const Index& b);
std::int64_t floor_div(std::int64_t a, std::int64_t b);
std::int64_t floor_mod(std::int64_t a, std::int64_t b);

/// An index seen as the least or greatest of some values: `1 - min(a, b)` is `max(1 - a, 1 - b)`.
struct Cases {
  AtomKind kind = AtomKind::Min;
  std::vector<Index> values;
  /// The index has no other `min` or `max` among its terms.
  bool alone = true;
  /// The least or greatest of the mapped values.
  Index map(const std::function<Index(const Index&)>& monotonic) const;
};
std::optional<Cases> cases_of(const Index& index);

/// The same operation as `atom`, which is neither a Variable nor Data, on other operands.
Index with_operands(const Atom& atom, const std::vector<Index>& operands);
/// The same on the atom's mapped operands.
Index map_operands(const Atom& atom, const std::function<Index(const Index&)>& replace);
/// Replaces each of the polynomial's own atoms, without looking inside them.
Index map_atoms(const Index& index, const std::function<Index(const Atom&)>& replace);
/// Visits every atom, outer ones first. It does not look inside Data.
void for_each_atom(const Index& index, const std::function<void(const Atom&)>& visit);

using Substitution = std::map<std::string, Index>;
using Names = std::set<std::string>;
/// Values of sizes, and sometimes of loop indices too.
using Sizes = std::map<std::string, std::int64_t>;

// These three look inside Data.
Index substitute(const Index& index, const Substitution& values);
Names variables_of(const Index& index);
bool depends_on(const Index& index, const std::string& variable);

bool reads_data(const Index& index);
/// The `c` of `index == c * variable + rest`, if neither `c` nor `rest` depends on the variable.
std::optional<Index> stride_of(const Index& index, const std::string& variable);
/// `a / b`, if `b` is not 0 and divides `a` as a polynomial.
std::optional<Index> divide_exactly(const Index& a, const Index& b);
/// Nothing if a variable has no value, the index reads data or the result overflows.
std::optional<std::int64_t> evaluate(const Index& index, const Sizes& values);
/// The position in a row-major array, with `w * (f // w) + f % w` joined into `f`.
Index flat_offset(const std::vector<Index>& subscripts, const std::vector<Index>& shape);

}  // namespace dojo

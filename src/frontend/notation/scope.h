// What the user's names mean at one place, and the unique names that they get in the Program.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/program.h"
#include "core/ir/spelling.h"

namespace dojo::notation {

/// A buffer, or the part of one that leading subscripts pick, such as `w[i]`.
struct View {
  std::string buffer;
  Type type = Type::F32;
  std::vector<Index> shape;
  std::vector<Index> leading;
  bool writable = true;
  /// The second plane of a complex temporary. A complex parameter has a last axis for its parts.
  std::string imaginary;
  /// Its first dimension is 1, and the buffer lacks it.
  bool has_unit_axis = false;
};

/// The index of a loop, a statement or a reduction.
struct IndexName {
  std::string variable;
};

struct SizeName {
  Index value;
};

struct Symbol {
  Location location;
  /// An Expr is the constant that an inlined call gave to a scalar parameter.
  std::variant<View, IndexName, SizeName, Expr> meaning;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&meaning);
  }
  /// `a size`, `an array` and so on.
  std::string kind() const;
};

class Scope {
 public:
  /// While it lives, names are bound in a new block.
  class Nested {
   public:
    /// If it `is_spliced`, its statements will stand in the block around it.
    explicit Nested(Scope& scope, bool is_spliced = false);
    ~Nested();
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Scope& scope_;
    bool is_spliced_;
  };

  /// While it lives, the user's names are out of sight, as a caller's are from its callee.
  class Hidden {
   public:
    explicit Hidden(Scope& scope);
    ~Hidden();
    Hidden(const Hidden&) = delete;
    Hidden& operator=(const Hidden&) = delete;

   private:
    Scope& scope_;
    std::vector<std::map<std::string, Symbol>> hidden_;
  };

  /// Null if the name means nothing here.
  const Symbol* find(const std::string& name) const;
  /// Fails on an unknown name, with the likeliest cause, or else with `hint`.
  const Symbol& get(const std::string& name, Location location, const std::string& hint = "") const;
  /// Fails if the name is taken, except that an index may hide another.
  void bind(const std::string& name, Symbol symbol);

  /// Claims a name for a buffer, size or loop that nothing else in the Program has.
  std::string claim_unique(const std::string& wanted);
  /// Claims a name for the index of a statement or reduction that hides nothing.
  std::string claim_local(const std::string& wanted);

 private:
  bool is_live(const std::string& name) const;

  std::vector<std::map<std::string, Symbol>> symbols_{1};
  /// The Program's names that each open block has claimed.
  std::vector<Names> live_{1};
  NamePool unique_;
  /// Where the temporaries whose blocks have ended were declared.
  std::map<std::string, Location> ended_;
};

}  // namespace dojo::notation

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/emit/interval.h"

namespace dojo::emit {

/// What one of the program's names stands for in C.
struct Binding {
  enum class Kind : std::uint8_t { Scalar, Vector, Array, ReadOnlyArray };
  std::string identifier;
  /// The C type of the value, or of the array's elements.
  std::string type;
  Kind kind = Kind::Scalar;
  bool is_mutable = false;
  /// For an array of which each thread has a copy: the variable that holds their distance.
  std::string stride;
  /// Counts declarations from 1, so what is declared further in has a greater number.
  int number = 0;
  /// Of an index, for a GPU.
  Interval values;

  /// The declaration of a parameter that takes this scalar or array.
  std::string parameter() const;
};

/// The names that have been declared so far. The latest declaration of a name is the one in scope.
class Scope {
 public:
  void declare(const std::string& name, Binding binding);
  const Binding& use(const std::string& name);
  const std::map<std::string, Binding>& all() const { return bindings_; }

  /// What follows goes into a function of its own, until end_function().
  void begin_function();
  /// Notes that this function needs something from its caller.
  void capture(const Binding& binding);
  /// Returns what the function needs from its caller, in order of first use.
  std::vector<Binding> end_function();

 private:
  std::map<std::string, Binding> bindings_;
  std::map<std::string, Binding> callers_bindings_;
  std::vector<Binding> captured_;
  int declarations_ = 0;
};

}  // namespace dojo::emit

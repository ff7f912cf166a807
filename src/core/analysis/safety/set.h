// Sets of integer points with named coordinates, on top of isl.
#pragma once

#include <isl/set.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/index.h"

namespace dojo::safety {

/// isl ran out of the operations that it was allowed.
class TooHard : public std::exception {};

/// Owns an isl object. isl reports failure with a null one, which becomes TooHard here.
template <class T, T* (*Copy)(T*), T* (*Free)(T*)>
class Handle {
 public:
  explicit Handle(T* object) : object_(object) {
    if (object == nullptr) throw TooHard();
  }
  Handle(const Handle& other) : object_(other.copy()) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { Free(object_); }

  T* get() const { return object_; }
  /// A reference for an isl function to consume.
  T* copy() const { return Copy(object_); }

 private:
  T* object_;
};

/// `index == 0` or `index >= 0`.
struct Constraint {
  Index index;
  bool is_equality = false;
};

/// Constraints that all hold.
using Piece = std::vector<Constraint>;

/// Values of named integers. A name that a set does not mention may have any value.
class Set : public Handle<isl_set, isl_set_copy, isl_set_free> {
 public:
  using Handle::Handle;

  bool is_empty() const;
  /// The names that it constrains.
  Names names() const;
  /// The values of the other names for which some value of this one is in the set.
  Set without(const std::string& name) const;
  Set renamed(const std::string& name, const std::string& new_name) const;
  /// The same set, in a form that is cheap to subtract.
  Set simplified() const;
  /// The least value of the name that is not negative, else the greatest. The set is not empty.
  std::int64_t plainest_value(const std::string& name) const;
  /// The set as a union.
  std::vector<Piece> pieces() const;
};

Set operator&(const Set& a, const Set& b);
Set operator|(const Set& a, const Set& b);
Set operator-(const Set& a, const Set& b);

}  // namespace dojo::safety

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "support/type.h"

namespace dojo {

/// Converts as a cast does: truncates, saturates and takes NaN to 0. To Bool, it tests for 0.
std::int64_t saturate_integer(double value, Type type);

/// A dense row-major array in memory. Copies share their elements; clone() does not.
class Array {
 public:
  Array() = default;
  /// Allocates uninitialised elements on a cache line's boundary. Fails if memory is short.
  Array(Type type, std::vector<std::int64_t> shape);
  /// Uses memory that `storage` keeps alive.
  Array(Type type, std::vector<std::int64_t> shape, std::shared_ptr<std::byte> storage);

  static Array zeros(Type type, std::vector<std::int64_t> shape);

  Type type() const { return type_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  std::int64_t count() const;
  std::size_t bytes() const;
  std::byte* data() const { return storage_.get(); }
  const std::shared_ptr<std::byte>& storage() const { return storage_; }
  std::string_view view() const { return {reinterpret_cast<const char*>(data()), bytes()}; }
  Array clone() const;
  /// From a type of 4 bits to its unpacked type, or back, which fails if an element does not fit.
  /// For any other pair of types, the array itself.
  Array repacked(Type type) const;
  /// Some of the same memory, from a byte on.
  Array part(std::size_t start, Type type, std::vector<std::int64_t> shape) const {
    return {type, std::move(shape), {storage_, data() + start}};
  }
  /// The same memory, in a shape with as many elements.
  Array reshaped(std::vector<std::int64_t> shape) const {
    return {type_, std::move(shape), storage_};
  }

  /// The same memory, with a last axis for the two parts of a complex element. If its elements
  /// are not complex, the array itself.
  Array parts() const;
  /// The reverse, for an array of floats whose last axis is 2.
  Array as_complex() const;

  /// Element access by flat position. Stores round floats to nearest and wrap integers.
  double real(std::int64_t position) const;
  std::int64_t integer(std::int64_t position) const;
  void set_real(std::int64_t position, double value) const;
  void set_integer(std::int64_t position, std::int64_t value) const;

 private:
  Type type_ = Type::F32;
  std::vector<std::int64_t> shape_;
  std::shared_ptr<std::byte> storage_;
};

}  // namespace dojo

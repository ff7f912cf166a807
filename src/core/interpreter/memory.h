#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/array.h"
#include "support/error.h"

namespace dojo {

/// `real` if the value's type is a float; otherwise `integer`.
struct Scalar {
  double real = 0;
  std::int64_t integer = 0;
};

/// The subscripts of a flat position in a row-major array.
std::vector<std::int64_t> subscripts_of(std::int64_t position,
                                        const std::vector<std::int64_t>& shape);
/// `x[2, 5]`, or `x` for a scalar.
std::string element_name(const std::string& buffer, const std::vector<std::int64_t>& subscripts);

/// A buffer of the plain interpreter, which knows which of its elements have been written.
class Memory {
 public:
  Memory() = default;
  Memory(std::string name, Array array, bool written);

  Type type() const { return array_.type(); }
  /// Fails if a subscript is out of bounds.
  std::int64_t position(const std::vector<std::int64_t>& subscripts, Location location) const;
  /// Fails if the element was never written.
  Scalar read(std::int64_t position, Location location) const;
  void write(std::int64_t position, Scalar value);
  /// The name of an element that was never written.
  std::optional<std::string> first_unwritten() const;

 private:
  std::string name_;
  Array array_;
  std::vector<bool> written_;
};

}  // namespace dojo

#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/interpreter/arguments.h"
#include "core/ir/program.h"
#include "driver/call/formula.h"

namespace dojo {

using Shape = std::span<const std::int64_t>;

/// A kernel's parameters, arranged so that a call can be checked with no allocation and no search
/// by name. Slots and sizes are in the order of Library::call_packed().
class Signature {
 public:
  /// A size that has no value yet.
  static constexpr std::int64_t kUnknown = -1;

  /// A size that a dimension depends on.
  struct Use {
    std::size_t size = 0;
    /// If the dimension is linear in that size.
    std::optional<Formula> coefficient;
  };

  struct Dimension {
    Formula formula;
    std::string text;
    std::vector<Use> uses;
    /// The dimension is just its one size.
    bool is_plain = false;
  };

  /// An array or scalar that the kernel reads or writes.
  struct Slot {
    std::string name;
    Type type = Type::F32;
    Role role = Role::Input;
    std::vector<Dimension> dimensions;
    /// Of a result whose shape depends on data: the slot that is given that shape.
    std::optional<std::size_t> shape_slot;
    bool is_shape = false;

    bool is_scalar() const { return dimensions.empty(); }
    bool is_written() const { return role != Role::Input; }
    /// `f32[N, M]`.
    std::string type_text() const;
  };

  explicit Signature(const Program& program);

  const std::string& name() const { return name_; }
  const std::vector<Slot>& slots() const { return slots_; }
  const std::vector<std::string>& sizes() const { return sizes_; }
  std::optional<std::size_t> find_slot(std::string_view name) const;
  std::optional<std::size_t> find_size(std::string_view name) const;

  bool has_shapes_from_data() const;

  /// Gives the unknown sizes the values that the shapes imply. There is one entry of `shapes` for
  /// each slot, empty where the caller has no array. Fails, naming the array and the dimension, if
  /// a shape disagrees; and if a size cannot be told. A seed that is unknown is drawn at random.
  void solve(std::span<const std::optional<Shape>> shapes, std::span<std::int64_t> sizes) const;

  /// Writes a slot's dimensions to `shape`. Fails if one is negative.
  void shape_of(const Slot& slot, Shape sizes, std::span<std::int64_t> shape) const;

  /// Solves the sizes that are unknown from the inputs among the arguments, and allocates results.
  Arguments complete(Arguments arguments, std::vector<std::int64_t> sizes) const;

  /// `M=4, N=8`.
  std::string describe_sizes(Shape sizes) const;

 private:
  class Solver;

  std::string name_;
  std::vector<Slot> slots_;
  std::vector<std::string> sizes_;
};

/// `softmax(x: f32[N, M]) -> y: f32[N, M]`.
std::string signature_text(const Program& program);

/// Stores a number given for a scalar slot. Fails if an integer type cannot hold it.
void store_scalar(const Signature::Slot& slot, std::int64_t value, void* place);
void store_scalar(const Signature::Slot& slot, double value, void* place);
void store_scalar(const Signature::Slot& slot, std::complex<double> value, void* place);

}  // namespace dojo

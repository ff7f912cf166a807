#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/interpreter/reference/estimate.h"
#include "core/interpreter/reference/plan.h"
#include "support/array.h"

namespace dojo::reference {

class Store;

/// What the slots of a plan stand for at one moment.
struct Frame {
  std::vector<std::int64_t> variables;
  std::vector<std::shared_ptr<Store>> stores;
};

/// An array statement that has been put off, with the versions of all that it reads.
struct Deferred {
  const Step* step = nullptr;
  Frame frame;
  /// Whether its elements are kept once they are computed.
  bool memoised = true;
  /// Elements asked for one by one and in order are computed ahead, in ever longer runs.
  std::int64_t next_in_order = -1;
  int ahead = 0;
};

/// One version of a buffer. An element that it does not hold comes from its deferred statement if
/// that writes it, and else from the version before.
class Store {
 public:
  /// Nothing is written yet.
  Store(Type type, std::vector<std::int64_t> shape);
  /// A view of an argument, which is never written.
  explicit Store(const Array& input);
  /// The version after `previous`.
  explicit Store(std::shared_ptr<Store> previous, std::optional<Deferred> deferred = {});

  Type type() const { return type_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  const std::vector<std::int64_t>& strides() const { return strides_; }
  std::int64_t count() const { return count_; }
  Store* previous() const { return previous_.get(); }
  Deferred* deferred() { return deferred_ ? &*deferred_ : nullptr; }
  /// The longest chain of versions that reading an element may go through.
  int depth() const { return depth_; }

  bool is_input() const { return input_.has_value(); }
  void read_input(std::int64_t first, std::int64_t stride, int count, Run& out) const;
  Estimate read_input(std::int64_t position) const;

  bool holds(std::int64_t position) const {
    return states_ != nullptr && states_.get()[position] != State::Absent;
  }
  Estimate get(std::int64_t position) const;
  void set(std::int64_t position, const Estimate& value);
  /// Makes `count` consecutive elements unknown.
  void forget(std::int64_t first, std::int64_t count);

 private:
  enum class State : std::uint8_t { Absent, Known, Unknown };
  struct Cell {
    std::int64_t bits;
    double error;
  };

  void allocate();

  Type type_;
  bool is_real_;
  std::vector<std::int64_t> shape_;
  std::vector<std::int64_t> strides_;
  std::int64_t count_ = 1;
  std::optional<Array> input_;
  std::shared_ptr<Store> previous_;
  std::optional<Deferred> deferred_;
  int depth_ = 0;
  std::shared_ptr<State> states_;
  std::shared_ptr<Cell> cells_;
};

inline Estimate Store::get(std::int64_t position) const {
  if (states_.get()[position] == State::Unknown) return Estimate::unknown();
  const Cell& cell = cells_.get()[position];
  if (is_real_) return {.real = std::bit_cast<double>(cell.bits), .error = cell.error};
  return {.integer = cell.bits, .error = cell.error};
}

inline void Store::set(std::int64_t position, const Estimate& value) {
  if (!states_) allocate();
  const std::int64_t bits = is_real_ ? std::bit_cast<std::int64_t>(value.real) : value.integer;
  cells_.get()[position] = {bits, value.error};
  states_.get()[position] = State::Known;
}

}  // namespace dojo::reference

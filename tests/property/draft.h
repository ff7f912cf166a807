// A kernel while it is being made up: its sizes, its arrays and its lines so far.
#pragma once

#include <string>
#include <vector>

#include "property/kernel.h"
#include "property/random.h"
#include "property/value.h"

namespace dojo::property {

/// A dimension, and its value in each trial. The text can stand as an operand.
struct Extent {
  std::string text;
  std::vector<std::int64_t> values;

  std::int64_t largest() const;
  bool operator==(const Extent&) const = default;
};

Extent operator+(const Extent& a, const Extent& b);
Extent operator*(const Extent& a, const Extent& b);

/// An index whose values lie in `0..extent`.
struct Axis {
  std::string name;
  Extent extent;
};

using Axes = std::vector<Axis>;

Axes operator+(Axes a, const Axes& b);
std::vector<Extent> shape_of(const Axes& axes);
/// The most points that the axes span in any trial.
std::int64_t volume(const Axes& axes);
/// `name[a, b]`, or the name alone.
std::string subscripted(const std::string& name, const std::vector<std::string>& subscripts);
std::string subscripted(const std::string& name, const Axes& axes);
/// `i in 0..N, j in 0..M`
std::string whole_ranges(const Axes& axes);

struct Tensor {
  std::string name;
  Type type = Type::F32;
  std::vector<Extent> shape;
  /// Holds for as long as the tensor is readable.
  Estimate estimate;
  /// It may be overwritten with any exact value within kTame, or its bound if that is more.
  bool is_state = false;
};

/// `name: f32[N, M]`
std::string declaration(const Tensor& tensor);

class Draft {
 public:
  explicit Draft(std::uint64_t seed);

  Random random;
  /// What expressions may read here.
  std::vector<Tensor> readable;

  std::string fresh(const std::string& stem);
  Extent constant(std::int64_t value) const;
  /// An extent that keeps the work small when nested in `outer`, and is unlike theirs if it can be.
  Extent extent_within(const Axes& outer);
  Axes new_axes(int count, const Axes& outer);
  Axes axes_over(const std::vector<Extent>& shape);
  /// Mostly the kernel's favourite.
  Type number_type();
  Type float_type();

  bool has_room_for_input() const;
  Tensor add_input(Type type, std::vector<Extent> shape, bool finite = false);
  Tensor add_inout(Type type, std::vector<Extent> shape);
  /// An input of integers from 0 to `limit`, which expressions do not read by themselves.
  std::string add_indices(std::vector<Extent> shape, const Extent& limit, bool sorted = false);
  void add_result(const Tensor& tensor);

  void line(const std::string& text);
  /// Writes a line that ends in a colon; the lines until end_block() are its block.
  void begin_block(const std::string& head);
  void end_block();
  bool is_in_block() const { return !readable_outside_.empty(); }

  Kernel finish();

 private:
  void choose_sizes();
  void add_parameter(const Tensor& tensor, const std::string& prefix, Contents contents);

  Kernel kernel_;
  Type favourite_;
  bool has_special_values_;
  std::vector<Extent> sizes_;
  std::vector<std::string> parameters_;
  std::vector<std::string> results_;
  std::string body_;
  /// For each open block, how many tensors were readable before it.
  std::vector<std::size_t> readable_outside_;
  int names_ = 0;
};

}  // namespace dojo::property

#include "apps/language/rotation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/error.h"

namespace dojo::language {
namespace {

constexpr std::string_view kRotationKernels =
#include "rotated.dojo.inc"
    ;

std::int64_t rotation_block(std::int64_t columns) {
  constexpr std::int64_t kLongest = 128;
  return std::gcd(columns, kLongest);
}

/// Its levels are the odd multiples of half a step, `half` of them on each side of 0.
struct Grid {
  explicit Grid(int bits) : half(1 << (bits - 1)) {
    // The outermost level, in standard deviations, that leaves a normal variable the least error.
    const double reach = bits == 4 ? 2.51393 : 3.88494;
    share = reach / (half - 0.5);
  }

  double code_for(double value, double step) const {
    return std::clamp<double>(std::floor(value / step), -half, half - 1);
  }

  int half;
  /// A step, over the row's root mean square.
  double share = 0;
};

/// It is its own inverse.
void rotate_blocks(std::vector<double>& row) {
  const std::int64_t block = rotation_block(std::ssize(row));
  for (std::int64_t gap = 1; gap < block; gap *= 2) {
    for (std::int64_t at = 0; at < std::ssize(row); ++at) {
      if ((at & gap) != 0) continue;
      const double difference = row[at] - row[at + gap];
      row[at] += row[at + gap];
      row[at + gap] = difference;
    }
  }
  const double scale = 1 / std::sqrt(block);
  for (double& value : row) {
    value *= scale;
  }
}

std::vector<double> rotated_row(const MatrixRows& matrix, std::int64_t number) {
  std::vector<float> values(matrix.columns());
  matrix.read(number, values);
  std::vector<double> row(values.begin(), values.end());
  rotate_blocks(row);
  return row;
}

/// The largest magnitude is at some level, and the others tell which.
std::optional<double> step_of(const std::vector<double>& row, const Grid& grid) {
  constexpr double kSlack = 0.01;
  const double largest = std::abs(std::ranges::max(row, {}, [](double x) { return std::abs(x); }));
  if (largest == 0) return 0;
  for (int level = grid.half - 1; level >= 0; --level) {
    const double step = largest / (level + 0.5);
    const auto is_on_grid = [&](double value) {
      return std::abs((value / step) - grid.code_for(value, step) - 0.5) < kSlack;
    };
    if (std::ranges::all_of(row, is_on_grid)) return step;
  }
  return std::nullopt;
}

class ProductRotator {
 public:
  ProductRotator(const Outline& outline, const NamedTensors& tensors, std::optional<Grid> grid)
      : source_(outline), tensors_(tensors), grid_(grid), outline_(outline) {
    outline_.kernels += kRotationKernels;
    outline_.lines.clear();
    values_ = values_of(outline_);
  }

  Outline run() {
    for (Line line : source_.lines) {
      if (is_product(line) && is_rotated(tensors_.at(line.arguments[1]))) rotate_operands(line);
      append(line);
    }
    return outline_;
  }

 private:
  void rotate_operands(Line& product) {
    const std::int64_t block = rotation_block(columns_of(tensors_.at(product.arguments[1])));
    if (!matrices_.contains(block)) {
      const std::string side = std::to_string(block);
      matrices_[block] = add("hadamard", {side}, {side, side});
    }
    product.arguments[0] = rotated(product.arguments[0], block);
    if (grid_) product.arguments[1] = rotated(product.arguments[1], block);
  }

  /// Products that share an input share this too, until its name is given another value.
  std::string rotated(const std::string& name, std::int64_t block) {
    if (rotations_.contains(name)) return rotations_.at(name);
    const Outline::Shape shape = values_.at(name).shape;
    const Outline::Shape blocks{fmt::format("({}) * (({}) // {})", shape[0], shape[1], block),
                                std::to_string(block)};
    // The check of the whole model finds its small sizes by this.
    const std::string condition = fmt::format("require ({}) % {} == 0", shape[1], block);
    if (std::ranges::count(outline_.conditions, condition) == 0)
      outline_.conditions.push_back(condition);
    std::string result = add("reshape", {name}, blocks);
    result = add("turn_blocks", {result, matrices_.at(block)}, blocks);
    result = add("reshape", {result}, shape);
    if (grid_) {
      result = add("round_to_grid",
                   {result, fmt::format("{}", grid_->share), std::to_string(grid_->half)}, shape);
    }
    return rotations_[name] = result;
  }

  std::string add(const std::string& kernel, const std::vector<std::string>& arguments,
                  const Outline::Shape& shape) {
    std::string name = fmt::format("rotated.v{}", outline_.lines.size());
    append({kernel, arguments, {{name, shape}}});
    return name;
  }

  void append(const Line& line) {
    for (const Outline::Value& result : line.results) {
      values_[result.name] = result;
      rotations_.erase(result.name);
    }
    outline_.lines.push_back(line);
  }

  const Outline& source_;
  const NamedTensors& tensors_;
  std::optional<Grid> grid_;
  Outline outline_;
  std::map<std::string, Outline::Value> values_;
  Renaming rotations_;
  /// By their sides.
  std::map<std::int64_t, std::string> matrices_;
};

}  // namespace

void require_rotatable(const NamedTensor& matrix) {
  constexpr std::int64_t kLeastBlock = 8;
  if (rotation_block(columns_of(matrix)) < kLeastBlock)
    fail("quantisation-aware training needs widths that are multiples of {}, and {} has {} inputs",
         kLeastBlock, matrix.name, columns_of(matrix));
}

Outline with_rotated_inputs(const Outline& outline, const NamedTensors& tensors) {
  return ProductRotator(outline, tensors, std::nullopt).run();
}

Outline with_rounded_products(const Outline& outline, const NamedTensors& tensors, int bits) {
  return ProductRotator(outline, tensors, Grid(bits)).run();
}

Array rounded_in_rotated_basis(const Array& matrix, int bits) {
  const Grid grid(bits);
  const MatrixRows rows(matrix, /*is_transposed=*/false);
  const Array rounded(Type::F32, matrix.shape());
  auto* next = reinterpret_cast<float*>(rounded.data());
  for (std::int64_t number = 0; number < rows.rows(); ++number) {
    std::vector<double> row = rotated_row(rows, number);
    const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    const double step = grid.share * std::sqrt(squares / static_cast<double>(row.size()));
    for (double& value : row) {
      value = step > 0 ? step * (grid.code_for(value, step) + 0.5) : 0;
    }
    rotate_blocks(row);
    next = std::ranges::copy(row, next).out;
  }
  return rounded;
}

checkpoint::GroupedMatrix rotated_codes(const MatrixRows& matrix, int bits) {
  const Grid grid(bits);
  const checkpoint::GroupedMatrix grouped{
      Array(bits == 4 ? Type::I4 : Type::I8, {matrix.rows(), matrix.columns()}),
      Array(Type::F32, {matrix.rows(), 1}), Array(Type::F32, {matrix.rows(), 1})};
  std::vector<int> codes(matrix.columns());
  for (std::int64_t number = 0; number < matrix.rows(); ++number) {
    const std::vector<double> row = rotated_row(matrix, number);
    const std::optional<double> step = step_of(row, grid);
    if (!step)
      fail("it has changed since it was trained for {} bits; remove {} from config.json", bits,
           kRotatedSetting);
    std::ranges::transform(row, codes.begin(), [&](double value) {
      return *step > 0 ? static_cast<int>(grid.code_for(value, *step)) : 0;
    });
    store_row(grouped, number, codes, std::array{static_cast<float>(*step)});
    grouped.offsets->set_real(number, *step / 2);
  }
  return grouped;
}

}  // namespace dojo::language

#include "property/draft.h"

#include <fmt/format.h>

#include <algorithm>

namespace dojo::property {
namespace {

constexpr int kTrials = 3;
constexpr std::int64_t kMostPoints = 5000;
constexpr std::size_t kMostParameters = 6;

const std::vector<std::int64_t> kAwkwardSizes = {0, 1, 1,  2,  3,  3,  4,  5,  7,  7,  8,
                                                 9, 9, 13, 15, 16, 17, 17, 24, 31, 33, 65};
const std::vector<Type> kNumberTypes = {Type::F32, Type::F32, Type::F32, Type::F32, Type::F32,
                                        Type::F64, Type::F64, Type::I32, Type::I32, Type::I64,
                                        Type::U32, Type::I8,  Type::U8,  Type::I16, Type::U16,
                                        Type::F16, Type::BF16};

/// A few are long enough for whole tiles, and for the blocks of a long sum.
std::int64_t awkward_size(Random& random) {
  return random.percent(6) ? random.pick({100, 129, 257, 1030, 4200}) : random.pick(kAwkwardSizes);
}

}  // namespace

std::int64_t Extent::largest() const { return std::ranges::max(values); }

Extent operator+(const Extent& a, const Extent& b) {
  Extent sum{fmt::format("({} + {})", a.text, b.text), a.values};
  std::ranges::transform(a.values, b.values, sum.values.begin(), std::plus());
  return sum;
}

Extent operator*(const Extent& a, const Extent& b) {
  Extent product{fmt::format("({} * {})", a.text, b.text), a.values};
  std::ranges::transform(a.values, b.values, product.values.begin(), std::multiplies());
  return product;
}

Axes operator+(Axes a, const Axes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::vector<Extent> shape_of(const Axes& axes) {
  std::vector<Extent> shape;
  for (const Axis& axis : axes) {
    shape.push_back(axis.extent);
  }
  return shape;
}

std::int64_t volume(const Axes& axes) {
  std::int64_t most = 1;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::int64_t points = 1;
    for (const Axis& axis : axes) {
      points *= std::max<std::int64_t>(axis.extent.values[trial], 1);
    }
    most = std::max(most, points);
  }
  return most;
}

std::string subscripted(const std::string& name, const std::vector<std::string>& subscripts) {
  return subscripts.empty() ? name : fmt::format("{}[{}]", name, fmt::join(subscripts, ", "));
}

std::string subscripted(const std::string& name, const Axes& axes) {
  std::vector<std::string> subscripts;
  for (const Axis& axis : axes) {
    subscripts.push_back(axis.name);
  }
  return subscripted(name, subscripts);
}

std::string whole_ranges(const Axes& axes) {
  std::vector<std::string> ranges;
  for (const Axis& axis : axes) {
    ranges.push_back(fmt::format("{} in 0..{}", axis.name, axis.extent.text));
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

std::string declaration(const Tensor& tensor) {
  std::vector<std::string> dimensions;
  dimensions.reserve(tensor.shape.size());
  for (const Extent& extent : tensor.shape) {
    dimensions.push_back(extent.text);
  }
  return tensor.name + ": " + subscripted(std::string(type_name(tensor.type)), dimensions);
}

Draft::Draft(std::uint64_t seed)
    : random(seed), favourite_(random.pick(kNumberTypes)), has_special_values_(random.percent(20)) {
  kernel_.trials.resize(kTrials);
  choose_sizes();
}

void Draft::choose_sizes() {
  const int chance_of_open = random.pick({0, 60, 100, 100});
  Axes chosen;
  for (const char* name : {"N", "M", "K"}) {
    const bool is_open = random.percent(chance_of_open);
    Extent size;
    do {
      size = constant(awkward_size(random));
      if (!is_open) continue;
      size.text = name;
      std::ranges::generate(size.values, [&] { return awkward_size(random); });
    } while (size.largest() == 0 || volume(chosen + Axes{{name, size}}) > kMostPoints);
    chosen.push_back({name, size});
  }
  sizes_ = shape_of(chosen);
}

std::string Draft::fresh(const std::string& stem) { return stem + std::to_string(++names_); }

Extent Draft::constant(std::int64_t value) const {
  return {std::to_string(value), std::vector(kernel_.trials.size(), value)};
}

Extent Draft::extent_within(const Axes& outer) {
  std::vector<Extent> options = sizes_;
  random.shuffle(options);
  const bool may_repeat = random.percent(25);
  for (const Extent& extent : options) {
    const bool repeats = std::ranges::count(outer, extent, &Axis::extent) > 0;
    if (repeats && !may_repeat) continue;
    if (volume(outer + Axes{{"", extent}}) <= kMostPoints) return extent;
  }
  return constant(volume(outer) > kMostPoints ? 1 : random.between(2, 4));
}

Axes Draft::new_axes(int count, const Axes& outer) {
  Axes axes;
  for (int i = 0; i < count; ++i) {
    axes.push_back({fresh("i"), extent_within(outer + axes)});
  }
  return axes;
}

Axes Draft::axes_over(const std::vector<Extent>& shape) {
  Axes axes;
  for (const Extent& extent : shape) {
    axes.push_back({fresh("i"), extent});
  }
  return axes;
}

Type Draft::number_type() { return random.percent(85) ? favourite_ : random.pick(kNumberTypes); }

Type Draft::float_type() {
  const Type type = number_type();
  return is_float(type) ? type : Type::F32;
}

bool Draft::has_room_for_input() const { return parameters_.size() < kMostParameters; }

void Draft::add_parameter(const Tensor& tensor, const std::string& prefix, Contents contents) {
  parameters_.push_back(prefix + declaration(tensor));
  kernel_.inputs[tensor.name] = std::move(contents);
}

Tensor Draft::add_input(Type type, std::vector<Extent> shape, bool finite) {
  Tensor tensor{fresh("x"), type, std::move(shape), {Contents::kSmall}};
  Contents contents;
  if (is_float(type) && has_special_values_ && !finite && random.percent(60)) {
    contents.kind = Contents::Kind::Special;
    tensor.estimate.finite = false;
  } else if (is_integer(type) && random.percent(30)) {
    contents.kind = Contents::Kind::Any;
    tensor.estimate.bound = static_cast<double>(highest_integer(type)) + 1;
  }
  add_parameter(tensor, "", contents);
  if (!is_in_block()) readable.push_back(tensor);
  return tensor;
}

Tensor Draft::add_inout(Type type, std::vector<Extent> shape) {
  Estimate estimate{kTame, 0, !is_float(type)};
  if (!is_float(type)) estimate = stored({random.percent(50) ? 0x1p64 : kTame}, type);
  const Tensor tensor{fresh("a"), type, std::move(shape), estimate, true};
  add_parameter(tensor, "inout ", {});
  readable.push_back(tensor);
  return tensor;
}

std::string Draft::add_indices(std::vector<Extent> shape, const Extent& limit, bool sorted) {
  const Type narrow = limit.largest() <= highest_integer(Type::U8) ? Type::U8 : Type::U32;
  const Tensor tensor{fresh("at"), random.pick({Type::I32, Type::I32, Type::I64, narrow}),
                      std::move(shape)};
  const auto kind = sorted ? Contents::Kind::SortedIndices : Contents::Kind::Indices;
  add_parameter(tensor, "", {kind, limit.values});
  return tensor.name;
}

void Draft::add_result(const Tensor& tensor) {
  results_.push_back(declaration(tensor));
  kernel_.tolerances[tensor.name] = 2 * tensor.estimate.error;
}

void Draft::line(const std::string& text) {
  body_ += std::string(4 * (readable_outside_.size() + 1), ' ') + text + "\n";
}

void Draft::begin_block(const std::string& head) {
  line(head + ":");
  readable_outside_.push_back(readable.size());
}

void Draft::end_block() {
  readable.resize(readable_outside_.back());
  readable_outside_.pop_back();
}

Kernel Draft::finish() {
  const std::string results = fmt::format("{}", fmt::join(results_, ", "));
  const std::string shapes = fmt::format("{}{}", fmt::join(parameters_, ""), results);
  bool has_open_size = false;
  for (const Extent& size : sizes_) {
    if (size == constant(size.values.front())) continue;
    // Nothing else in a kernel has a capital letter.
    const bool is_in_shape = shapes.find(size.text) != std::string::npos;
    if (!is_in_shape && body_.find(size.text) == std::string::npos) continue;
    if (!is_in_shape) parameters_.push_back(size.text + ": size");
    for (int trial = 0; trial < kTrials; ++trial) {
      kernel_.trials[trial][size.text] = size.values[trial];
    }
    has_open_size = true;
  }
  if (!has_open_size) kernel_.trials.resize(1);
  kernel_.source = fmt::format("kernel sample({}){}:\n{}", fmt::join(parameters_, ", "),
                               results.empty() ? "" : " -> (" + results + ")", body_);
  return kernel_;
}

}  // namespace dojo::property

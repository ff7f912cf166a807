// Statements and whole kernels.
#include "property/kernel.h"

#include <fmt/format.h>

#include <algorithm>

#include "property/expressions.h"

namespace dojo::property {
namespace {

/// Beyond this an inexact value could overflow f16 on one side only.
constexpr double kLargestStored = 1e4;

std::string trailing(const std::string& ranges) { return ranges.empty() ? "" : " for " + ranges; }

class Generator {
 public:
  Generator(std::uint64_t seed, bool has_nibbles)
      : draft_(seed), random_(draft_.random), expressions_(draft_), has_nibbles_(has_nibbles) {}

  Kernel run() {
    for (int left = random_.pick({1, 1, 1, 2, 2, 2, 3, 3, 4}); left > 0; --left) {
      is_last_ = left == 1;
      statement();
    }
    return draft_.finish();
  }

 private:
  void statement() {
    const int roll = random_.below(100);
    if (roll < 9) return map({});
    if (roll < 20) return random_.percent(70) ? multiply_quantised() : multiply_bfloats();
    if (roll < 22) return pool();
    if (roll < 24) return variance();
    if (roll < 26) return convolve_deeply();
    if (roll < 29) return pass_often();
    if (roll < 40) return reduce();
    if (roll < 54) return contract();
    if (roll < 59) return convolve();
    if (roll < 66) return softmax();
    if (roll < 72) return accumulate();
    if (roll < 78) return scatter();
    if (roll < 87) return recur();
    add_state();
    block({}, 2);
  }

  /// New axes, often over the shape of the latest tensor.
  Axes target_axes(const Axes& outer) {
    if (outer.empty() && !draft_.readable.empty() && random_.percent(60)) {
      std::vector<Extent> shape = draft_.readable.back().shape;
      if (random_.percent(20)) random_.shuffle(shape);
      if (!shape.empty() && shape.size() <= 3) return draft_.axes_over(shape);
    }
    return draft_.new_axes(random_.pick({0, 1, 1, 1, 2, 2, 2, 2, 2, 3}), outer);
  }

  /// Makes a tensor a result or else, if it needs that, declares it.
  void introduce(const Tensor& tensor, bool needs_declaration, bool may_be_result = true) {
    if (may_be_result && !draft_.is_in_block() && (is_last_ || random_.percent(20))) {
      draft_.add_result(tensor);
    } else if (needs_declaration || random_.percent(15)) {
      draft_.line(declaration(tensor));
    }
  }

  Tensor define(const Axes& axes, Value value, Type type, bool may_be_result = true) {
    if (type == Type::F16 && !value.estimate.is_exact()) {
      value = expressions_.tamed(value, kLargestStored);
    }
    const Tensor tensor{draft_.fresh("t"), type, shape_of(axes), stored(value.estimate, type)};
    introduce(tensor, type != value.type, may_be_result);
    assign(subscripted(tensor.name, axes) + " = " + value.text, axes);
    if (may_be_result) draft_.readable.push_back(tensor);
    return tensor;
  }

  void assign(const std::string& text, const Axes& axes) {
    draft_.line(text + trailing(whole_ranges(axes)));
  }

  void map(const Axes& outer) {
    const Axes axes = target_axes(outer);
    if (random_.percent(5)) {
      define(axes, {expressions_.condition(outer + axes, 2), Type::Bool, {1}}, Type::Bool);
      return;
    }
    const Type type = draft_.number_type();
    const Wanted wanted{outer + axes, compute_type(type), random_.pick({0, 1, 2, 2, 3})};
    const Value value = expressions_.any(wanted);
    define(axes, random_.percent(12) ? expressions_.masked(value, wanted.scope) : value, type);
  }

  void reduce() {
    Axes axes = target_axes({});
    if (!axes.empty()) axes.erase(axes.begin() + random_.below(axes.size()));
    const Type type = draft_.number_type();
    const Wanted wanted{axes, compute_type(type), random_.pick({1, 1, 2, 3})};
    define(axes, with_epilogue(expressions_.reduction(wanted), axes), type);
  }

  void contract() {
    const Axes axes = draft_.new_axes(random_.pick({1, 2, 2, 2, 2, 3}), {});
    const Type type = draft_.number_type();
    const Value value = with_epilogue(expressions_.contraction({axes, compute_type(type)}), axes);
    define(axes, random_.percent(25) ? expressions_.masked(value, axes) : value, type);
  }

  void convolve() {
    const Axes axes = draft_.new_axes(2, {});
    const Axes inner = draft_.new_axes(1, axes) + draft_.axes_over({draft_.constant(3)});
    const Type type = draft_.float_type();
    const Extent stride = draft_.constant(random_.pick({1, 1, 2}));
    const bool is_padded = random_.percent(50);
    const Extent width =
        is_padded ? stride * axes[1].extent : stride * axes[1].extent + draft_.constant(2);
    const Tensor image = draft_.add_input(type, {inner[0].extent, width});
    const bool guards_product = is_padded && random_.percent(40);
    const Tensor filter =
        draft_.add_input(type, shape_of(Axes{axes[0]} + inner), is_padded && !guards_product);
    const char* term = "{0}[{1}, {2}] * {4}";
    if (is_padded) term = "({0}[{1}, {2} - 1] if 1 <= {2} <= {3} else 0) * {4}";
    if (guards_product) term = "{0}[{1}, {2} - 1] * {4} if 1 <= {2} <= {3} else 0";
    std::string place = fmt::format("{} * {} + {}", stride.text, axes[1].name, inner[1].name);
    std::string limit = width.text;
    if (is_padded && random_.percent(40)) {
      // Transposed: only every second tap reaches a pixel.
      const std::string spread = fmt::format("({} + 2 - {})", axes[1].name, inner[1].name);
      place = spread + " // 2";
      limit += fmt::format(" and {} % 2 == 0", spread);
    }
    const std::string text =
        fmt::format("sum[{}]({})", whole_ranges(inner),
                    fmt::format(fmt::runtime(term), image.name, inner[0].name, place, limit,
                                subscripted(filter.name, Axes{axes[0]} + inner)));
    const Estimate product = multiplied(image.estimate, filter.estimate, Type::F32);
    const Value value{text, compute_type(type), summed(product, volume(inner), Type::F32)};
    define(axes, with_epilogue(value, axes), type);
  }

  /// Small integers less a zero point, as matrix units take them; often under a padded window.
  void multiply_quantised() {
    const Axes axes = draft_.new_axes(2, {});
    const Axes channels = draft_.new_axes(1, axes);
    const bool slides = random_.percent(40);
    const Axes inner = slides ? draft_.axes_over({draft_.constant(3)}) + channels : channels;
    const auto small_type = [&](Type usual) {
      const Type type = random_.pick({usual, usual, usual, Type::U8, Type::I8, Type::I4, Type::U4});
      return has_nibbles_ ? type : unpacked_type(type);
    };
    const Tensor image =
        draft_.add_input(small_type(Type::U8), {axes[0].extent, channels[0].extent});
    const Tensor filter = draft_.add_input(small_type(Type::I8), shape_of(inner + Axes{axes[1]}));
    const std::string row = slides ? axes[0].name + " + " + inner[0].name + " - 1" : axes[0].name;
    std::string pixel =
        fmt::format("{}[{}, {}] - {}", image.name, row, channels[0].name, random_.between(1, 100));
    if (slides) pixel += fmt::format(" if 0 <= {} < {} else 0", row, axes[0].extent.text);
    const std::string text = fmt::format("sum[{}](({}) * {})", whole_ranges(inner), pixel,
                                         subscripted(filter.name, inner + Axes{axes[1]}));
    define(axes, {text, Type::I32, stored({0x1p64}, Type::I32)}, Type::I32);
  }

  void multiply_bfloats() {
    const Axes axes = draft_.new_axes(2, {});
    const Axes inner = draft_.new_axes(1, axes);
    const Tensor rows = draft_.add_input(Type::BF16, {axes[0].extent, inner[0].extent});
    const Axes order = random_.percent(50) ? inner + Axes{axes[1]} : Axes{axes[1]} + inner;
    const Tensor columns = draft_.add_input(Type::BF16, shape_of(order));
    const std::string text = fmt::format("sum[{}]({} * {})", whole_ranges(inner),
                                         subscripted(rows.name, Axes{axes[0]} + inner),
                                         subscripted(columns.name, order));
    const Estimate product = multiplied(rows.estimate, columns.estimate, Type::F32);
    const Value value{text, Type::F32, summed(product, volume(inner), Type::F32)};
    define(axes, with_epilogue(value, axes), Type::F32);
  }

  /// With enough channels for Winograd's identity, which is not exact.
  void convolve_deeply() {
    const Type type = compute_type(draft_.float_type());
    const Axes axes = draft_.axes_over(
        {draft_.constant(random_.between(1, 5)), draft_.constant(random_.between(1, 13))});
    const Axes inner = draft_.axes_over({draft_.constant(16), draft_.constant(3)});
    const Tensor image =
        draft_.add_input(type, {inner[0].extent, axes[1].extent + draft_.constant(2)}, true);
    const Tensor filter = draft_.add_input(type, shape_of(Axes{axes[0]} + inner), true);
    const std::string text =
        fmt::format("sum[{}]({}[{}, {} + {}] * {})", whole_ranges(inner), image.name, inner[0].name,
                    axes[1].name, inner[1].name, subscripted(filter.name, Axes{axes[0]} + inner));
    const double bound = static_cast<double>(volume(inner)) * Contents::kSmall * Contents::kSmall;
    define(axes, {text, type, {bound, 256 * bound * rounding(type)}}, type);
  }

  /// Over windows that overlap.
  void pool() {
    const Type type = compute_type(draft_.number_type());
    const Axes axes = draft_.axes_over(
        {draft_.constant(random_.between(1, 5)), draft_.constant(random_.between(2, 19))});
    const Extent two = draft_.constant(2);
    const Axes window = draft_.axes_over({draft_.constant(3), draft_.constant(3)});
    const Tensor image =
        draft_.add_input(type, {two * axes[0].extent + two, two * axes[1].extent + two});
    const std::string text =
        fmt::format("max[{}]({}[2 * {} + {}, 2 * {} + {}])", whole_ranges(window), image.name,
                    axes[0].name, window[0].name, axes[1].name, window[1].name);
    define(axes, {text, type, image.estimate}, type);
  }

  /// A quarter of each row's squared deviations from its mean.
  void variance() {
    const Type type = compute_type(draft_.float_type());
    const Axes row = draft_.new_axes(1, {});
    const Axes along = draft_.axes_over({draft_.extent_within(row) + draft_.constant(1)});
    const std::string x =
        subscripted(draft_.add_input(type, shape_of(row + along), true).name, row + along);
    const std::string total = fmt::format("sum[{}]", whole_ranges(along));
    const Value mean{fmt::format("{}({}) / {}", total, x, along[0].extent.text), type};
    const std::string text = fmt::format("{}(({} - {}) ** 2) / 4", total, x,
                                         subscripted(define(row, mean, type, false).name, row));
    const auto count = static_cast<double>(volume(along));
    const double bound = count * Contents::kSmall * Contents::kSmall;
    define(row, {text, type, {bound, bound * rounding(type) * 4 * (count + 8)}}, type);
  }

  /// A symmetric product that is scaled, updated and copied, as a gradient's are.
  void pass_often() {
    const Type type = compute_type(draft_.float_type());
    const Axes rows = draft_.new_axes(1, {});
    const Axes columns = draft_.axes_over({rows[0].extent});
    const Axes square = rows + columns;
    const Axes along = draft_.new_axes(1, square);
    const std::string x = draft_.add_input(type, shape_of(along + rows), true).name;
    const std::string left = subscripted(x, along + rows);
    std::string term = left + " * " + subscripted(x, along + columns);
    if (random_.percent(50))
      term = fmt::format("0 if isnan({0}) and {1} == 0 else {0}", term, left);
    const auto count = static_cast<double>(volume(along));
    const double bound = count * Contents::kSmall * Contents::kSmall;
    const Estimate estimate{bound, bound * rounding(type) * 2 * (count + 8)};
    const auto defined = [&](const std::string& text) {
      return subscripted(define(square, {text, type, estimate}, type, false).name, square);
    };
    const std::string product = defined(fmt::format("sum[{}]({})", whole_ranges(along), term));
    const std::string updated = defined(product + " * 0.5");
    assign(fmt::format("{} += {} * 0.25", updated, product), square);
    define(square, {updated, type, estimate}, type);
    if (random_.percent(40)) assign(updated + " = 0", square);
  }

  Value with_epilogue(const Value& value, const Axes& axes) {
    if (random_.percent(60)) return value;
    return expressions_.combine(value, expressions_.any({axes, value.type, 1}));
  }

  /// Along either axis, perhaps masked, and perhaps as the weights of attention.
  void softmax() {
    const Type type = compute_type(draft_.float_type());
    Axes axes = draft_.new_axes(2, {});
    const Axes row{axes[0]};
    const Axes along{axes[1]};
    const Wanted wanted{axes, type, 1, true};
    Value score = random_.percent(40) ? expressions_.contraction(wanted) : expressions_.any(wanted);
    score = expressions_.tamed(score, 200);
    if (random_.percent(50)) {
      score.text = fmt::format("{} if {} <= {} else -inf", score.text, axes[1].name, axes[0].name);
    }
    if (random_.percent(20)) std::swap(axes[0], axes[1]);
    const auto step = [&](const Axes& over, const std::string& text) {
      return subscripted(define(over, {text, type}, type, false).name, over);
    };
    const std::string s = step(axes, score.text);
    const std::string top = step(row, fmt::format("max[{}]({})", whole_ranges(along), s));
    const std::string e = step(axes, fmt::format("exp({} - {})", s, top));
    const std::string total = step(row, fmt::format("sum[{}]({})", whole_ranges(along), e));
    // Each term may be rescaled once for each later one, as the online form does.
    const double error = rounding(type) * 16 * static_cast<double>(volume(along) + 2);
    if (random_.percent(50)) {
      define(axes, {e + " / " + total, type, {1, error, false}}, type);
      return;
    }
    const Axes width = draft_.new_axes(1, axes);
    const Tensor values = draft_.add_input(type, shape_of(along + width), true);
    const std::string text = fmt::format("sum[{}]({} * {}) / {}", whole_ranges(along), e,
                                         subscripted(values.name, along + width), total);
    define(row + width, {text, type, {Contents::kSmall, error * Contents::kSmall, false}}, type);
  }

  /// Fills a tensor, then adds to it from loops or from an array statement with more indices.
  void accumulate() {
    const Type type = compute_type(draft_.number_type());
    const Axes axes = draft_.new_axes(random_.pick({0, 1, 1, 2, 2}), {});
    Axes all = axes + draft_.new_axes(1, axes);
    const Value first = expressions_.tamed(expressions_.any({axes, type, 0, true}), 100);
    const Value term = expressions_.tamed(expressions_.any({all, type, 2}), 100);
    const Estimate total = summed(either(first.estimate, term.estimate), volume(all) + 1, type);
    const Tensor tensor = define(axes, {first.text, type, total}, type);
    random_.shuffle(all);
    const char* operation = random_.pick({" += ", " += ", " += ", " max= ", " min= "});
    in_loops(all, subscripted(tensor.name, axes) + operation + term.text);
  }

  /// Runs a statement over parts of the axes, the first few of them as explicit loops.
  void in_loops(const Axes& axes, const std::string& text, Axes outer = {}) {
    const std::size_t loops = random_.percent(50) ? random_.below(axes.size() + 1) : 0;
    std::vector<std::string> ranges;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const std::string range = expressions_.range(axes[i], outer);
      outer.push_back(axes[i]);
      if (i < loops) {
        draft_.begin_block("for " + range);
      } else {
        ranges.push_back(range);
      }
    }
    const bool is_tested = loops > 0 && ranges.empty() && random_.percent(50);
    if (is_tested) draft_.begin_block("if " + expressions_.index_condition(outer));
    draft_.line(text + trailing(fmt::format("{}", fmt::join(ranges, ", "))));
    if (is_tested) draft_.end_block();
    for (std::size_t i = 0; i < loops; ++i) {
      draft_.end_block();
    }
  }

  /// Several elements may land on one: the last wins, or they add up.
  void scatter() {
    const Type type = compute_type(draft_.number_type());
    const Axes from = draft_.new_axes(1, {});
    const Axes kept = draft_.new_axes(random_.below(2), from);
    const Extent last = draft_.extent_within(kept);
    const Value term = expressions_.tamed(expressions_.any({from + kept, type, 1}), 100);
    const Axes bins = draft_.axes_over({last + draft_.constant(1)}) + kept;
    const Value zero{fmt::format("{}(0)", type_name(type)), type,
                     summed(term.estimate, volume(from), type)};
    const Tensor tensor = define(bins, zero, type);
    Axes target = bins;
    target[0].name = random_.percent(75)
                         ? subscripted(draft_.add_indices(shape_of(from), last), from)
                         : fmt::format("min({} // 2, {})", from[0].name, last.text);
    const char* operation = random_.percent(65) ? " += " : " = ";
    in_loops(from + kept, subscripted(tensor.name, target) + operation + term.text);
  }

  /// Each row follows from the one before, or from all before it, in either direction.
  void recur() {
    const Type type = compute_type(draft_.number_type());
    Axes axes = draft_.new_axes(random_.pick({1, 1, 2}), {});
    const int position = random_.below(axes.size());
    const Axis time = axes[position];
    const bool descends = random_.percent(35);
    const Tensor tensor{draft_.fresh("t"), type, shape_of(axes), {kTame, 0, !is_float(type)}};
    introduce(tensor, true);
    const auto text = [&](const char* upward, const char* downward) {
      return fmt::format(fmt::runtime(descends ? downward : upward), time.name, time.extent.text);
    };
    draft_.begin_block(text("for {0} in 0..{1}", "for {0} in {1} - 1..-1 step -1"));
    Axes earlier = axes;
    Value past{"", type, tensor.estimate};
    if (random_.percent(60)) {
      earlier[position].name = text("{0} - 1", "{0} + 1");
      past.text = fmt::format("({} if {} else 1)", subscripted(tensor.name, earlier),
                              text("{0} > 0", "{0} < {1} - 1"));
    } else {
      earlier[position].name = draft_.fresh("i");
      past.text = fmt::format("sum[{} in {}]({})", earlier[position].name,
                              text("0..{0}", "{0} + 1..{1}"), subscripted(tensor.name, earlier));
      past.estimate = summed(past.estimate, time.extent.largest(), type);
    }
    const Value next = expressions_.combine(past, expressions_.any({axes, type, 1, true}));
    const std::string target = subscripted(tensor.name, axes);
    axes.erase(axes.begin() + position);
    assign(target + " = " + expressions_.tamed(next).text, axes);
    draft_.end_block();
    draft_.readable.push_back(tensor);
  }

  void add_state() {
    for (int count = random_.pick({1, 1, 2}); count > 0; --count) {
      const Axes axes = draft_.new_axes(random_.pick({0, 1, 1, 2, 2}), {});
      draft_.add_inout(draft_.number_type(), shape_of(axes));
    }
  }

  /// Loops and conditions around updates in place, with temporaries of their own.
  void block(const Axes& outer, int depth) {
    for (int count = random_.pick({1, 1, 2}); count > 0; --count) {
      if (draft_.is_in_block() && random_.percent(30)) map(outer);
      const int roll = depth > 0 ? random_.below(100) : 0;
      if (roll < 45) {
        update(outer);
      } else if (roll < 80) {
        const Axes axes = draft_.new_axes(1, outer + Axes{{"", largest_state()}});
        const std::string head = "for " + expressions_.range(axes[0], outer);
        if (roll < 64) nested(head, outer + axes, depth);
        if (roll >= 64 && roll < 72) break_out_of(head, outer + axes, depth);
        if (roll >= 72) count_down(outer, depth);
      } else {
        nested("if " + expressions_.condition(outer, 1), outer, depth);
        if (roll < 90) nested("else", outer, depth);
      }
    }
  }

  void nested(const std::string& head, const Axes& outer, int depth) {
    draft_.begin_block(head);
    block(outer, depth - 1);
    draft_.end_block();
  }

  void break_out_of(const std::string& head, const Axes& outer, int depth) {
    draft_.begin_block(head);
    block(outer, depth - 1);
    draft_.line("if " + expressions_.condition(outer, 1) + ": break");
    if (random_.percent(50)) update(outer);
    draft_.end_block();
  }

  /// A `while` whose number of steps is read from data.
  void count_down(const Axes& outer, int depth) {
    const std::string left = draft_.fresh("left");
    draft_.line(fmt::format("{}: i64 = {} % 4", left, expressions_.data_index(outer)));
    draft_.begin_block(fmt::format("while {} > 0", left));
    draft_.line(left + " -= 1");
    block(outer, depth - 1);
    draft_.end_block();
  }

  std::vector<Tensor> states() const {
    std::vector<Tensor> found = draft_.readable;
    std::erase_if(found, [](const Tensor& tensor) { return !tensor.is_state; });
    return found;
  }

  /// Stands for the work of one update.
  Extent largest_state() {
    std::int64_t most = 1;
    for (const Tensor& state : states()) {
      most = std::max(most, volume(draft_.axes_over(state.shape)));
    }
    return draft_.constant(std::max<std::int64_t>(most / 8, 1));
  }

  void update(const Axes& outer) {
    const Tensor state = random_.pick(states());
    Axes target;
    Axes own;
    for (const Extent& extent : state.shape) {
      const auto found = std::ranges::find(outer, extent, &Axis::extent);
      const bool is_fixed = found != outer.end() && random_.percent(75);
      target.push_back(is_fixed ? *found : Axis{draft_.fresh("i"), extent});
      if (!is_fixed) own.push_back(target.back());
    }
    if (!target.empty() && random_.percent(10)) {
      Axis& scattered = target[random_.below(target.size())];
      scattered.name = expressions_.data_index(outer + own) + " % " + scattered.extent.text;
    }
    const Wanted wanted{outer + own, compute_type(state.type), random_.pick({0, 1, 2}), true};
    if (random_.percent(25)) {
      // Narrow integers may wrap and extremes stay tame, but a sum of floats would grow.
      const bool wraps = state.estimate.bound > kTame;
      const char* operation =
          wraps ? random_.pick({" += ", " *= "}) : random_.pick({" max= ", " min= "});
      const Value term = expressions_.tamed(expressions_.any(wanted));
      return in_loops(own, subscripted(state.name, target) + operation + term.text, outer);
    }
    const Value old = expressions_.load(state, wanted);
    const Value next = expressions_.combine(old, expressions_.any(wanted));
    in_loops(own, subscripted(state.name, target) + " = " + expressions_.tamed(next).text, outer);
  }

  Draft draft_;
  Random& random_;
  Expressions expressions_;
  bool has_nibbles_;
  bool is_last_ = false;
};

}  // namespace

Kernel random_kernel(std::uint64_t seed, bool has_nibbles) {
  return Generator(seed, has_nibbles).run();
}

}  // namespace dojo::property

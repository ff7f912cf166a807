// winograd STATEMENT INDEX TILE computes TILE neighbouring results of a sliding filter of R taps
// with TILE + R - 1 products for each other term of the sum, in place of TILE * R. It names the
// transformed filter and input, their products, the products' peaks, and the plain statement,
// which runs if a product is not finite. With a second INDEX and TILE, the products are themselves
// computed in this way, along that index.
//
//     y[k, p] = sum[c, r](x[c, p + r] * w[k, c, r])
//
//     y.filter[a, c, k] = row a of G, times w[k, c, 0..R]
//     y.input[t, a, c] = row a of B, times x[c, TILE * t..TILE * t + TILE + R - 1]
//     y.product[t, a, k] = sum[c](y.input[t, a, c] * y.filter[a, c, k])
//     y[k, TILE * t + i] = row i of A, times y.product[t, 0..TILE + R - 1, k]
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/moves/build.h"
#include "core/moves/correlation.h"
#include "core/moves/fragility.h"
#include "core/moves/kinds.h"
#include "core/moves/ranges.h"
#include "core/moves/toom_cook.h"

namespace dojo {
namespace {

/// A result also gets the rounding errors of its neighbours' terms. In a sum this long, those are
/// about as large as its own.
constexpr std::int64_t kLeastWinogradTerms = 48;
/// Products up to this far below the largest float cannot overflow on their way to the result.
constexpr double kWinogradHeadroom = 4096;

using Ranges = std::vector<Range>;

Ranges operator+(Ranges first, const Ranges& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Ranges used_by(const Expr& value, Ranges ranges) {
  std::erase_if(ranges, [&](const Range& range) { return !depends_on(value, range.name); });
  return ranges;
}

Expr dot(const std::vector<double>& weights, const std::vector<Expr>& values) {
  std::optional<Expr> total;
  for (std::size_t place = 0; place < weights.size(); ++place) {
    if (weights[place] == 0) continue;
    const double weight = total ? std::abs(weights[place]) : weights[place];
    Expr term = values[place];
    if (weight != 1) term = operate(Op::Mul, {real_constant(weight, term.type()), term});
    total = total ? operate(weights[place] < 0 ? Op::Sub : Op::Add, {*total, term}) : term;
  }
  return *total;
}

/// Element `row` of a matrix times a vector. The tests fold away once that loop is unrolled.
Expr matrix_row(const ToomCook::Matrix& matrix, const Range& row, const std::vector<Expr>& values) {
  Expr result = dot(matrix.back(), values);
  for (std::int64_t number = std::ssize(matrix) - 2; number >= 0; --number) {
    const Expr is_it = operate(Op::Equal, {index_value(index_of(row)), index_value(number)});
    result = operate(Op::Select, {is_it, dot(matrix[number], values), result});
  }
  return result;
}

struct Tiled {
  std::string index;
  int tile = 0;
};

Tiled tiled_at(const Turn& turn, std::size_t word) {
  return {turn.word(word), static_cast<int>(turn.number(word + 1, 2, kMostToomCookPoints - 1))};
}

Correlation correlation_for(const Turn& turn, const Assign& statement, const Tiled& tiled) {
  const auto found = find_correlation(statement, tiled.index);
  if (!found || found->tap_count() < 2 || found->tap_count() >= kMostToomCookPoints)
    turn.refuse("no filter of 2 to {} taps slides along {}", kMostToomCookPoints - 1, tiled.index);
  const int largest = kMostToomCookPoints + 1 - found->tap_count();
  if (tiled.tile > largest) turn.refuse("a tile along {} may be at most {}", tiled.index, largest);
  return *found;
}

class Winograd {
 public:
  Winograd(Turn& turn, const Site& site, Assign statement, Correlation correlation, int tile)
      : turn_(turn),
        site_(site),
        statement_(std::move(statement)),
        location_(site.stmt().location()),
        facts_(site.facts(turn.program())),
        found_(std::move(correlation)),
        matrices_(toom_cook(tile, found_.tap_count())) {
    Names taken = names_of(turn.program());
    taken.merge(names_of(statement_.ranges + found_.terms + Ranges{found_.taps}));
    const std::string& along = found_.along.name;
    const std::string tiles = claim_name(along + ".tile", taken);
    tiling_ = dojo::tile(found_.along, tile, tiles, claim_name(along + ".row", taken), facts_);
    point_ = {claim_name(along + ".point", taken), 0, std::ssize(matrices_.input)};

    const auto place = std::ranges::find(statement_.ranges, found_.along);
    leading_ = used_by(found_.input, {statement_.ranges.begin(), place});
    others_ = statement_.ranges;
    std::erase_if(others_, [&](const Range& range) {
      return range == found_.along || std::ranges::count(leading_, range) > 0;
    });
  }

  Block rewritten(const std::optional<Tiled>& across) {
    const Expr product = add_products();
    if (across) transform_products(*across);
    const Expr peak =
        store("peak", tiles(), reduce(Reduction::Max, within_tile(), operate(Op::Abs, {product})));
    add_results(product);
    add_repair(reduce(Reduction::Max, tiles(), peak));
    return block_;
  }

 private:
  Ranges tiles() const { return leading_ + Ranges{tiling_.outer}; }
  Ranges within_tile() const { return Ranges{point_} + used_by(found_.sum, others_); }

  Expr add_products() {
    const Expr filter = transformed_filter();
    const Expr term = operate(Op::Mul, {transformed_input(), filter});
    return store("product", tiles() + within_tile(), reduce(Reduction::Sum, found_.terms, term));
  }

  /// What goes wrong in there shows in the products, so it needs no repair of its own.
  void transform_products(const Tiled& across) {
    const Assign products = *block_.back().as<Assign>();
    block_.pop_back();
    Winograd inner(turn_, site_, products, correlation_for(turn_, products, across), across.tile);
    for (const Stmt& stmt : block_) {
      if (const auto* declaration = stmt.as<Declare>())
        inner.buffers_[declaration->buffer.name] = declaration->buffer;
    }
    inner.add_results(inner.add_products());
    append(block_, inner.block_);
  }

  /// Defines a temporary with a dimension for each range, and returns its element.
  Expr store(const std::string& role, const Ranges& ranges, const Expr& value) {
    Buffer buffer{turn_.fresh(statement_.name + "." + role), value.type()};
    std::vector<Index> subscripts;
    for (const Range& range : ranges) {
      buffer.shape.push_back(facts_.simplify(max(range.extent(), 0)));
      subscripts.push_back(index_of(range) - range.start);
    }
    const Assign definition{buffer.name, ranges, element(buffer, subscripts), std::nullopt, value};
    append(block_, {declare(buffer, location_), Stmt::make(definition, location_)});
    return read(buffer, subscripts);
  }

  /// The tap that meets the input `offset` places after the first one that a result reads.
  Index tap_at(int offset) const {
    return found_.direction > 0 ? found_.taps.start + offset : found_.taps.stop - 1 - offset;
  }

  /// Every operand that the new statements read, the old one must have been sure to read.
  void require_safe(const Expr& value, const Ranges& ranges) const {
    if (!can_speculate(value, facts_.inside(ranges), buffers_)) {
      turn_.refuse("its operands are not always in bounds");
    }
  }

  Expr transformed_filter() {
    std::vector<Expr> taps;
    taps.reserve(found_.tap_count());
    for (int offset = 0; offset < found_.tap_count(); ++offset) {
      taps.push_back(substitute(found_.filter, {{found_.taps.name, tap_at(offset)}}));
    }
    const Ranges ranges =
        Ranges{point_} + used_by(found_.filter, found_.terms + leading_ + others_);
    const Expr value = matrix_row(matrices_.filter, point_, taps);
    require_safe(value, ranges);
    return store("filter", ranges, value);
  }

  Expr transformed_input() {
    Expr input = substitute(found_.input, {{found_.taps.name, tap_at(0)}});
    Ranges rest = others_;
    const Substitution windows = flatten_windows(input, rest);
    rest = in_memory_order(input, used_by(input, rest + found_.terms));
    const Ranges ranges = leading_ + Ranges{tiling_.outer, point_} + rest;

    const Index first = substitute(tiling_.value, {{tiling_.inner.name, 0}});
    const Index end = found_.along.stop + (found_.tap_count() - 1);
    std::vector<Expr> rows;
    for (std::int64_t offset = 0; offset < std::ssize(matrices_.input); ++offset) {
      Expr row = substitute(input, {{found_.along.name, first + offset}});
      const Expr exists = operate(Op::Less, {index_value(first + offset), index_value(end)});
      if (!facts_.inside(ranges).proves(exists)) {
        row = operate(Op::Select, {exists, row, real_constant(0, row.type())});
      }
      rows.push_back(row);
    }
    const Expr value = matrix_row(matrices_.input, point_, rows);
    require_safe(value, ranges);
    return substitute(store("input", ranges, value), windows);
  }

  /// Where the filter slides along other indices too, lets each of those run over all that the
  /// window covers, so that an element is transformed once. Returns where the terms then find it.
  Substitution flatten_windows(Expr& input, Ranges& ranges) const {
    Substitution positions;
    for (Range& range : ranges) {
      for (const Range& taps : found_.terms) {
        for (const int direction : {1, -1}) {
          if (positions.contains(range.name) || !slides(input, range.name, taps.name, direction))
            continue;
          const Index first_tap = direction > 0 ? taps.start : taps.stop - 1;
          input = substitute(input, {{taps.name, first_tap}});
          positions[range.name] = index_of(range) + ((index_of(taps) - first_tap) * direction);
          range.stop = range.stop + taps.extent() - 1;
        }
      }
    }
    return positions;
  }

  void add_results(const Expr& product) {
    std::vector<Expr> products;
    for (std::int64_t point = 0; point < std::ssize(matrices_.input); ++point) {
      products.push_back(substitute(product, {{point_.name, point}}));
    }
    const Expr sum = matrix_row(matrices_.output, tiling_.inner, products);
    const Expr value = replace_parts(statement_.value, [&](const Expr& part) {
      return part == found_.sum ? std::optional(sum) : std::nullopt;
    });
    const Substitution tiled{{found_.along.name, tiling_.value}};
    Assign results = statement_;
    results.ranges = leading_ + Ranges{tiling_.outer, tiling_.inner} + others_;
    results.target = substitute(statement_.target, tiled);
    results.value = substitute(value, tiled);
    block_.push_back(Stmt::make(results, location_));
  }

  /// The transforms would turn an infinity into NaN, and spread a NaN to its neighbours.
  void add_repair(const Expr& peak) {
    const double largest = peak.type() == Type::F32 ? std::numeric_limits<float>::max()
                                                    : std::numeric_limits<double>::max();
    const Expr limit = real_constant(largest / kWinogradHeadroom, peak.type());
    const Expr is_wild =
        operate(Op::Or, {operate(Op::IsNan, {peak}), operate(Op::Greater, {peak, limit})});
    Assign direct = statement_;
    direct.name = turn_.fresh(statement_.name + ".direct");
    block_.push_back(Stmt::make(If{is_wild, {Stmt::make(direct, location_)}}, location_));
  }

  Turn& turn_;
  const Site& site_;
  Assign statement_;
  Buffers buffers_ = buffers_of(turn_.program());
  Location location_;
  Facts facts_;
  Correlation found_;
  ToomCook matrices_;
  Tiling tiling_;
  Range point_;
  /// The statement's indices that come before the tiled one and pick the input; its other ones.
  Ranges leading_;
  Ranges others_;
  Block block_;
};

/// The plain statement must be able to start afresh, and the order of the writes not matter.
void require_repeatable(const Turn& turn, const Assign& statement) {
  if (statement.accumulate || buffers_read(statement.value).contains(statement.target.buffer)) {
    turn.refuse("it reads the array that it writes");
  }
  for (const Range& range : statement.ranges) {
    const auto is_just_it = [&](const Index& subscript) {
      return (subscript - index_of(range)).as_constant().has_value();
    };
    if (std::ranges::none_of(statement.target.subscripts, is_just_it) ||
        std::ranges::any_of(statement.target.subscripts, reads_data)) {
      turn.refuse("index {} does not pick a place of its own in the result", range.name);
    }
  }
}

Program winograd(Turn& turn) {
  turn.refuse_if_strict();
  const Site site = turn.assign(0);
  const Assign& statement = *site.stmt().as<Assign>();
  const Tiled along = tiled_at(turn, 1);
  const Correlation found = correlation_for(turn, statement, along);
  const auto across = turn.argument_count() > 3 ? std::optional(tiled_at(turn, 3)) : std::nullopt;
  require_repeatable(turn, statement);
  const Facts facts = site.facts(turn.program());
  Index terms = found.tap_count();
  for (const Range& range : found.terms) {
    terms = terms * facts.simplify(max(range.extent(), 0));
  }
  if (!facts.proves_at_most(kLeastWinogradTerms, terms)) {
    turn.refuse("its sum may have fewer than {} terms", kLeastWinogradTerms);
  }
  return replace(turn.program(), site,
                 Winograd(turn, site, statement, found, along.tile).rewritten(across));
}

Offers offers_of_winograd(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Offers offers;
  std::optional<std::string> first;
  for (const Range& range : statement->ranges) {
    const auto found = find_correlation(*statement, range.name);
    if (!found || feeds_fragile_operation(*site.path.front().block, found->sum)) continue;
    for (const char* tile : {"2", "4", "6"}) {
      offers.push_back({statement->name, range.name, tile});
    }
    if (first) offers.push_back({statement->name, *first, "4", range.name, "4"});
    first = range.name;
  }
  return offers;
}

}  // namespace

const MoveKind kWinograd{
    .name = "winograd",
    .forms = {{MoveGroup::Identities,
               {{"STATEMENT"}, {"INDEX"}, {"TILE"}},
               "computes `TILE` results of a sliding filter of `R` taps with `TILE + R - 1` "
               "products",
               "no filter slides along the index; `TILE + R` is over 9; the sum may have fewer "
               "than 48 terms"},
              {MoveGroup::Identities,
               {{"STATEMENT"}, {"INDEX"}, {"TILE"}, {"INDEX"}, {"TILE"}},
               "the same in two dimensions",
               "the same, for either index"}},
    .play = winograd,
    .offer = offers_of_winograd,
    .traits = {.mixes_neighbours = true},
};

}  // namespace dojo

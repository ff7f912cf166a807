// One pass over the dense operand counts, for each row, the values that are not finite. Only a row
// that has some then looks at how many of them the stored blocks meet.
#include "core/sparse/skipped.h"

#include <algorithm>
#include <limits>

#include "core/analysis/contraction.h"
#include "core/analysis/uses.h"
#include "core/sparse/storage.h"

namespace dojo::sparse {
namespace {

std::vector<Index> point_of(const std::vector<Range>& ranges) {
  std::vector<Index> point;
  for (const Range& range : ranges) {
    point.push_back(Index::variable(range.name));
  }
  return point;
}

/// 0 for a finite value, and otherwise 1.
Expr count_of_non_finite(const Expr& value) {
  const Expr infinity = real_constant(std::numeric_limits<double>::infinity(), value.type());
  const Expr is_finite = operate(Op::Less, {operate(Op::Abs, {value}), infinity});
  return operate(Op::Select,
                 {is_finite, integer_constant(0, Type::I32), integer_constant(1, Type::I32)});
}

class NanKeeper {
 public:
  NanKeeper(Program kernel, const SparseArray& matrix)
      : kernel_(std::move(kernel)),
        taken_(names_of(kernel_)),
        storage_(matrix, kernel_.parameter(matrix.name)->buffer, taken_),
        use_(uses_of(matrix.name, kernel_.body).front()),
        weight_(load(use_.access, storage_.dense().type)),
        sum_(weight_),
        operand_(weight_) {
    for (const Contraction& product : contractions_in(use_.stmt)) {
      if (const std::optional<Expr> operand = product.factor_beside(weight_)) {
        sum_ = product.sum;
        operand_ = *operand;
      }
    }
    rows_ = use_.stmt.as<Assign>()->ranges;
    std::erase_if(rows_, [&](const Range& range) { return !depends_on(operand_, range.name); });
  }

  std::optional<Program> run() {
    if (!is_operand_shared()) return std::nullopt;
    const Expr counts = add_table("not_finite", rows_, count_over({terms()}, operand_));
    std::vector<Range> places = rows_;
    const Index height = storage_.side(0);
    places.push_back({fresh("row"), 0, ceil_div(storage_.dense().shape[0], storage_.side(0))});
    const Expr nans = add_table("nans", places, nan_if_skipped(counts, point_of(places).back()));
    const Expr own = substitute(nans, {{places.back().name, floor_div(feature(), height)}});

    // The products of a gate share their loops only while they stand side by side.
    const bool goes_first = std::ranges::count(kernel_.body, use_.stmt) > 0 &&
                            !intersects(buffers_read(operand_), buffers_written(kernel_.body));
    kernel_.body = rewrite_stmts(kernel_.body, [&](const Stmt& stmt) {
      if (stmt != use_.stmt) return Block{stmt};
      Block block = goes_first ? Block{} : tables_;
      append(block, rewrite(Block{stmt}, [&](const Expr& part) {
               return part == sum_ ? operate(Op::Add, {part, own}) : part;
             }));
      return block;
    });
    if (goes_first) kernel_.body.insert(kernel_.body.begin(), tables_.begin(), tables_.end());
    return kernel_;
  }

 private:
  const Index& feature() const { return use_.access.subscripts[0]; }
  const Range& terms() const { return sum_.as<Reduce>()->ranges.front(); }
  std::string fresh(const std::string& suffix) {
    return claim_name(storage_.dense().name + "." + suffix, taken_);
  }

  /// Whether the features of a block all multiply one row of it, which the statement alone picks.
  bool is_operand_shared() const {
    const auto sweeps = [&](const Range& row) { return stride_of(feature(), row.name) == 1; };
    const bool is_outermost = !any_expr(use_.stmt.as<Assign>()->value, [&](const Expr& part) {
      return part.as<Reduce>() && part != sum_ && buffers_read(part).contains(use_.access.buffer);
    });
    return is_outermost && std::ranges::none_of(rows_, sweeps);
  }

  static Expr count_over(const std::vector<Range>& ranges, const Expr& value) {
    return reduce(Reduction::Sum, ranges, count_of_non_finite(value));
  }

  Expr nan_if_skipped(const Expr& count, const Index& block_row) {
    const Walk walk = storage_.along_row(block_row, fresh("met"));
    const Range within{fresh("met_term"), 0, storage_.extent_in(1, walk.crossing)};
    const Index term = storage_.subscript(1, walk.crossing, Index::variable(within.name));
    const Expr met = count_over({walk.range, within}, substitute(operand_, {{terms().name, term}}));
    const Expr zero = real_constant(0, sum_.type());
    const Expr nan = real_constant(std::numeric_limits<double>::quiet_NaN(), sum_.type());
    const Expr where_some = operate(Op::Select, {operate(Op::Less, {met, count}), nan, zero});
    const Expr has_some = operate(Op::Less, {integer_constant(0, Type::I32), count});
    return operate(Op::Select, {has_some, where_some, zero});
  }

  /// Returns its element at the indices of the ranges.
  Expr add_table(const std::string& suffix, const std::vector<Range>& ranges, const Expr& value) {
    Buffer table{fresh(suffix), value.type()};
    for (const Range& range : ranges) {
      table.shape.push_back(range.stop);
    }
    const Access place{table.name, point_of(ranges)};
    tables_.push_back(Stmt::make(Declare{table}));
    tables_.push_back(Stmt::make(Assign{table.name, ranges, place, std::nullopt, value}));
    return load(place, table.type);
  }

  Program kernel_;
  Names taken_;
  Storage storage_;
  Use use_;
  Expr weight_;
  Expr sum_;
  /// The other factor, and the statement's indices that it uses.
  Expr operand_;
  std::vector<Range> rows_;
  Block tables_;
};

}  // namespace

std::optional<Program> with_skipped_nans(Program kernel, const SparseArray& matrix) {
  return NanKeeper(std::move(kernel), matrix).run();
}

}  // namespace dojo::sparse

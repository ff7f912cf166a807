#include "core/moves/variance.h"

#include "core/moves/build.h"

namespace dojo {
namespace {

/// How many statements may lie between a sum and the variance that uses it.
constexpr int kLongestChainToMean = 3;

/// The reductions and loads that are inside no reduction.
std::vector<Expr> outermost_sources(const Expr& value) {
  std::vector<Expr> sources;
  replace_parts(value, [&](const Expr& part) -> std::optional<Expr> {
    if (!part.as<Reduce>() && !part.as<Load>()) return std::nullopt;
    sources.push_back(part);
    return part;
  });
  return sources;
}

const Reduce* as_float_sum(const Expr& value) {
  const auto* sum = value.as<Reduce>();
  return sum && sum->reduction == Reduction::Sum && is_float(value.type()) ? sum : nullptr;
}

const Apply* squared_difference(const Expr& value) {
  const Apply* power = as_op(value, Op::Pow);
  if (power && is_constant(power->operands[1], 2)) return as_op(power->operands[0], Op::Sub);
  const Apply* product = as_op(value, Op::Mul);
  const bool is_square = product && product->operands[0] == product->operands[1];
  return is_square ? as_op(product->operands[0], Op::Sub) : nullptr;
}

/// Whether `value` is the sum of `term` over `ranges`, whatever it calls its indices.
bool is_sum_of(const Expr& value, const Expr& term, const std::vector<Range>& ranges) {
  const Reduce* sum = as_float_sum(value);
  if (!sum || sum->ranges.size() != ranges.size()) return false;
  Substitution renaming;
  for (std::size_t position = 0; position < ranges.size(); ++position) {
    Range range = substitute(sum->ranges[position], renaming);
    renaming[range.name] = index_of(ranges[position]);
    range.name = ranges[position].name;
    if (range != ranges[position]) return false;
  }
  return substitute(sum->body, renaming) == term;
}

std::optional<Site> last_writer_before(Site site, const std::string& buffer) {
  while (site.path.back().position-- > 0) {
    if (buffers_written({site.stmt()}).contains(buffer)) return site;
  }
  return std::nullopt;
}

/// The values of a statement's indices at which it writes an element, if they are its subscripts.
std::optional<Substitution> indices_that_write(const Assign& statement, const Access& written) {
  Substitution indices;
  const Names own = names_of(statement.ranges);
  for (std::size_t dimension = 0; dimension < written.subscripts.size(); ++dimension) {
    const std::string* index = statement.target.subscripts[dimension].as_variable();
    if (index && own.contains(*index)) indices[*index] = written.subscripts[dimension];
  }
  return indices.size() == own.size() ? std::optional(indices) : std::nullopt;
}

/// Looks for the sum in `value`, which stands at `variance.mean_site`, and in what it reads.
std::optional<Variance> with_mean(Variance variance, const Expr& value, int chain) {
  for (const Expr& source : outermost_sources(value)) {
    const Expr as_used = substitute(source, variance.mean_indices);
    if (is_sum_of(as_used, variance.term, variance.squares.as<Reduce>()->ranges)) {
      variance.sum = source;
      return variance;
    }
    const auto* stored = as_used.as<Load>();
    if (!stored || chain == kLongestChainToMean) continue;
    const auto writer = last_writer_before(variance.mean_site, stored->access.buffer);
    const Assign* statement = writer ? writer->stmt().as<Assign>() : nullptr;
    const auto indices = statement ? indices_that_write(*statement, stored->access) : std::nullopt;
    if (!indices) continue;
    Variance earlier = variance;
    earlier.mean_site = *writer;
    earlier.mean_indices = *indices;
    if (auto found = with_mean(earlier, statement->value, chain + 1)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Variance> find_variance(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return std::nullopt;
  for (const Expr& squares : outermost_sources(statement->value)) {
    const Reduce* sum = as_float_sum(squares);
    const Apply* difference = sum ? squared_difference(sum->body) : nullptr;
    if (!difference) continue;
    for (const std::size_t side : {0U, 1U}) {
      const Expr& term = difference->operands[side];
      const Expr& centre = difference->operands[1 - side];
      if (intersects(variables_of(centre), names_of(sum->ranges))) continue;
      if (auto found = with_mean({squares, term, centre, site, squares}, centre, 0)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace dojo

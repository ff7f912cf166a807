#include "core/moves/softmax.h"

#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"

namespace dojo {
namespace {

/// How many temporaries may stand between a sum and the maximum.
constexpr int kDeepestWeight = 4;

/// The same value, with the indices of its reductions named by their depth.
Expr with_numbered_indices(const Expr& expr, int depth = 0) {
  return replace_parts(expr, [&](const Expr& part) -> std::optional<Expr> {
    const auto* reduction = part.as<Reduce>();
    if (!reduction) return std::nullopt;
    int next = depth;
    Substitution renaming;
    std::vector<Range> ranges;
    for (const Range& range : reduction->ranges) {
      ranges.push_back(substitute(range, renaming));
      ranges.back().name = "#" + std::to_string(next++);
      renaming[range.name] = index_of(ranges.back());
    }
    return reduce(reduction->reduction, ranges,
                  with_numbered_indices(substitute(reduction->body, renaming), next));
  });
}

Range renamed_range(const Range& range, const Substitution& renaming) {
  Range result = substitute(range, renaming);
  result.name = *renaming.at(range.name).as_variable();
  return result;
}

/// The sums over one index that are evaluated whenever the value is.
std::vector<Expr> unconditional_sums(const Expr& value) {
  std::vector<Expr> sums;
  replace_parts(value, [&](const Expr& part) -> std::optional<Expr> {
    const auto* apply = part.as<Apply>();
    if (apply && guard_of_operand(apply->op, 1)) return part;
    const auto* sum = part.as<Reduce>();
    if (!sum) return std::nullopt;
    const bool is_new = std::ranges::find(sums, part) == sums.end();
    if (is_new && sum->reduction == Reduction::Sum && sum->ranges.size() == 1) sums.push_back(part);
    return part;
  });
  return sums;
}

/// What a defining statement computes for the element that `access` names.
Expr defined_value(const Definition& definition, const Access& access) {
  const Assign& statement = definition.statement();
  Substitution indices;
  for (std::size_t dimension = 0; dimension < access.subscripts.size(); ++dimension) {
    indices[*statement.target.subscripts[dimension].as_variable()] = access.subscripts[dimension];
  }
  return cast(definition.buffer().type, substitute(statement.value, indices));
}

class SoftmaxFinder {
 public:
  SoftmaxFinder(const Program& program, const Site& site)
      : program_(program),
        site_(site),
        buffers_(buffers_of(program)),
        maximum_(*site.stmt().as<Assign>()),
        found_{.score = maximum_.value} {
    const Reduce& reduction = *maximum_.value.as<Reduce>();
    Substitution renaming;
    for (const Range& range : maximum_.ranges) {
      renaming[range.name] = Index::variable(range.name + "#");
      found_.rows.push_back(renamed_range(range, renaming));
    }
    const Range& along = reduction.ranges.front();
    renaming[along.name] = Index::variable(along.name + "#");
    found_.along = renamed_range(along, renaming);
    found_.score = substitute(reduction.body, renaming);
    top_ = substitute(maximum_.target, renaming);
  }

  std::optional<Softmax> find() {
    Names sources = buffers_read(Block{site_.stmt()});
    if (!stores_each_maximum() || sources.contains(top_.buffer)) return std::nullopt;
    sources.insert(top_.buffer);
    late_ = derived_ = {top_.buffer};
    for (const Stmt& stmt : site_.after()) {
      const Names written = buffers_written({stmt});
      if (const auto* statement = stmt.as<Assign>()) take_sums(*statement);
      if (intersects(written, sources)) break;
      if (intersects(buffers_read(Block{stmt}), derived_)) {
        derived_.insert(written.begin(), written.end());
      }
      late_.insert(written.begin(), written.end());
      note_totals(stmt, written);
    }
    if (found_.sums.empty()) return std::nullopt;
    find_spent_temporaries();
    return found_;
  }

 private:
  /// Whether each row has an element of its own, which holds its maximum exactly.
  bool stores_each_maximum() const {
    const auto has_dimension = [&](const Range& row) {
      return row.step == 1 && buffers_read(row).empty() &&
             std::ranges::count(top_.subscripts, index_of(row)) == 1;
    };
    return !top_.checked && buffers_.at(top_.buffer).type == maximum_.value.type() &&
           std::ranges::all_of(found_.rows, has_dimension);
  }

  /// Of a temporary that one statement of the maximum's block defines.
  std::optional<Definition> definition_of(const std::string& buffer) const {
    try {
      const Move probe{"inline", {buffer}};
      const Definition definition{Turn(program_, probe)};
      if (&definition.site().block() == &site_.block()) return definition;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it has no such definition.
    }
    return std::nullopt;
  }

  /// Inlines the element-wise temporaries that come from the maximum, and adds them to `inlined`.
  Expr seen_through(const Expr& value, Names& inlined, int depth = 0) const {
    return rewrite(value, [&](const Expr& part) {
      const auto* use = part.as<Load>();
      if (!use || depth == kDeepestWeight || !derived_.contains(use->access.buffer)) return part;
      const auto definition = definition_of(use->access.buffer);
      if (!definition || has_reduction(definition->statement().value)) return part;
      inlined.insert(use->access.buffer);
      return seen_through(defined_value(*definition, use->access), inlined, depth + 1);
    });
  }

  /// Gives the reader's indices the names of the rows whose maximum they pick.
  std::optional<Substitution> row_names(const Assign& reader, const Expr& term) const {
    std::optional<Access> top;
    for_each_expr(term, [&](const Expr& part) {
      const auto* use = part.as<Load>();
      if (use && use->access.buffer == top_.buffer) top = use->access;
    });
    if (!top) return std::nullopt;
    Substitution renaming;
    for (const Range& row : found_.rows) {
      const auto dimension = std::ranges::find(top_.subscripts, index_of(row));
      const std::string* index = top->subscripts[dimension - top_.subscripts.begin()].as_variable();
      if (!index || !names_of(reader.ranges).contains(*index) ||
          !renaming.emplace(*index, index_of(row)).second) {
        return std::nullopt;
      }
    }
    return renaming;
  }

  /// Sorts the reader's indices into rows, columns, and those that the sum does not use.
  bool place_indices(const Assign& reader, WeightedSum& sum, Substitution& renaming) const {
    std::vector<Range> used;
    for (const Range& range : reader.ranges) {
      if (renaming.contains(range.name)) {
        if (std::ranges::count(found_.rows, renamed_range(range, renaming)) == 0) return false;
      } else if (depends_on(sum.original, range.name)) {
        const auto bounds_it = [&](const Range& other) { return depends_on(range, other.name); };
        if (range.step != 1 || !buffers_read(range).empty() ||
            std::ranges::any_of(reader.ranges, bounds_it)) {
          return false;
        }
        renaming[range.name] = Index::variable(range.name + "##");
        sum.columns.push_back(renamed_range(range, renaming));
      } else {
        continue;
      }
      used.push_back(range);
      sum.indices[*renaming.at(range.name).as_variable()] = index_of(range);
    }
    // An unused index may have no values, and then the sum was never evaluated.
    return used.size() == reader.ranges.size() ||
           can_speculate(sum.original, site_.facts(program_).inside(used), buffers_);
  }

  bool is_weight(const Expr& value) const {
    const Apply* power = as_op(value, Op::Exp);
    const Apply* difference = power ? as_op(power->operands[0], Op::Sub) : nullptr;
    return difference && difference->operands[1] == load(top_, maximum_.value.type()) &&
           with_numbered_indices(difference->operands[0]) == with_numbered_indices(found_.score);
  }

  /// The value with kWeight for the weight, if it is the weight times what is known early.
  std::optional<Expr> factored(const Expr& value, std::optional<std::size_t>& divisor) const {
    if (is_weight(value)) return load({kWeight}, value.type());
    const auto* apply = value.as<Apply>();
    if (!apply || (apply->op != Op::Mul && apply->op != Op::Div)) return std::nullopt;
    std::vector<Expr> operands = apply->operands;
    if (apply->op == Op::Div && !divisor && totals_.contains(operands[1])) {
      divisor = totals_.at(operands[1]);
      return factored(operands[0], divisor);
    }
    const auto is_late = [&](const Expr& part) { return intersects(buffers_read(part), late_); };
    const std::size_t weighted = apply->op == Op::Mul && is_late(operands[1]) ? 1 : 0;
    const auto inner = factored(operands[weighted], divisor);
    if (!inner || is_late(operands[1 - weighted])) return std::nullopt;
    operands[weighted] = *inner;
    return operate(apply->op, operands);
  }

  void take_sums(const Assign& reader) {
    for (const Expr& original : unconditional_sums(reader.value)) {
      const Reduce& reduction = *original.as<Reduce>();
      Names inlined;
      WeightedSum sum{reader.name, original, {}, {}, seen_through(reduction.body, inlined)};
      auto renaming = row_names(reader, sum.term);
      if (!renaming || !place_indices(reader, sum, *renaming)) continue;
      const Range& along = reduction.ranges.front();
      (*renaming)[along.name] = index_of(found_.along);
      if (renamed_range(along, *renaming) != found_.along) continue;
      const auto term = factored(substitute(sum.term, *renaming), sum.divisor);
      if (!term) continue;
      sum.term = *term;
      found_.sums.push_back(sum);
      weights_.merge(inlined);
    }
  }

  /// Keeps track of the arrays that hold just the sum of a row's weights.
  void note_totals(const Stmt& stmt, const Names& written) {
    std::erase_if(
        totals_, [&](const auto& total) { return intersects(buffers_read(total.first), written); });
    const auto* statement = stmt.as<Assign>();
    if (!statement || statement->accumulate || found_.sums.empty()) return;
    const WeightedSum& sum = found_.sums.back();
    const Type type = sum.term.type();
    if (sum.statement != statement->name || sum.original != statement->value || sum.divisor ||
        !sum.term.as<Load>() || buffers_.at(statement->target.buffer).type != type) {
      return;
    }
    Substitution renaming;
    for (const auto& [row, index] : sum.indices) {
      if (std::ranges::count(statement->target.subscripts, index) != 1) return;
      renaming[*index.as_variable()] = Index::variable(row);
    }
    totals_.emplace(load(substitute(statement->target, renaming), type), found_.sums.size() - 1);
  }

  /// Whether anything but the score would still read the temporary after the move.
  bool is_needed(const std::string& buffer) const {
    const auto reads_it = [&](const Expr& value) { return buffers_read(value).contains(buffer); };
    if (buffers_read(found_.along).contains(buffer) ||
        std::ranges::any_of(found_.sums, reads_it, &WeightedSum::term)) {
      return true;
    }
    return std::ranges::any_of(site_.block(), [&](const Stmt& stmt) {
      const auto* statement = stmt.as<Assign>();
      if (!statement) return !stmt.as<Declare>() && buffers_mentioned({stmt}).contains(buffer);
      if (&stmt == &site_.stmt() || found_.spent.contains(statement->target.buffer)) return false;
      const Stmt rest = with_reductions(stmt, [&](const Expr& part) -> std::optional<Expr> {
        const auto is_it = [&](const WeightedSum& sum) {
          return sum.statement == statement->name && sum.original == part;
        };
        if (std::ranges::none_of(found_.sums, is_it)) return std::nullopt;
        return real_constant(0, part.type());
      });
      return buffers_read(Block{rest}).contains(buffer);
    });
  }

  /// The score with a temporary inlined, unless that would repeat work or change its value.
  std::optional<Expr> score_without(const std::string& buffer) const {
    const auto definition = definition_of(buffer);
    if (!definition) return std::nullopt;
    const auto statements = site_.block().begin();
    const Block between(statements + static_cast<std::ptrdiff_t>(definition->site().position()),
                        statements + static_cast<std::ptrdiff_t>(site_.position()));
    if (intersects(buffers_written(between), buffers_read(Block{definition->site().stmt()}))) {
      return std::nullopt;
    }
    Names indices = names_of(found_.rows);
    indices.insert(found_.along.name);
    const Expr score = replace_parts(found_.score, [&](const Expr& part) -> std::optional<Expr> {
      const auto* use = part.as<Load>();
      if (!use) return part.as<Reduce>() ? std::optional(part) : std::nullopt;
      const bool is_inlined =
          use->access.buffer == buffer && std::ranges::includes(variables_of(part), indices);
      return is_inlined ? defined_value(*definition, use->access) : part;
    });
    return buffers_read(score).contains(buffer) ? std::nullopt : std::optional(score);
  }

  bool spend_one_temporary() {
    for (const std::string& buffer : weights_) {
      if (!is_needed(buffer) && found_.spent.insert(buffer).second) return true;
    }
    for (const std::string& buffer : buffers_read(found_.score)) {
      const auto score = is_needed(buffer) ? std::nullopt : score_without(buffer);
      if (!score) continue;
      found_.score = *score;
      found_.spent.insert(buffer);
      return true;
    }
    return false;
  }

  void find_spent_temporaries() {
    while (spend_one_temporary()) {
    }
    found_.keeps_weights = !std::ranges::includes(found_.spent, weights_);
  }

  const Program& program_;
  const Site& site_;
  Buffers buffers_;
  const Assign& maximum_;
  Softmax found_;
  Access top_;
  /// The arrays written since the maximum, and those of them that depend on it.
  Names late_;
  Names derived_;
  /// The temporaries through which the sums reach the maximum.
  Names weights_;
  /// Reads that give the sum of a row's weights, and which of the sums that is.
  std::map<Expr, std::size_t> totals_;
};

}  // namespace

Expr with_weight(const Expr& term, const Expr& weight) {
  const Expr stand_in = load({kWeight}, weight.type());
  return rewrite(term, [&](const Expr& part) { return part == stand_in ? weight : part; });
}

std::string written_name(const std::string& index) { return index.substr(0, index.find('#')); }

bool is_plain_maximum(const Stmt& stmt) {
  const auto* statement = stmt.as<Assign>();
  const auto* maximum = statement ? statement->value.as<Reduce>() : nullptr;
  return maximum && maximum->reduction == Reduction::Max && maximum->ranges.size() == 1 &&
         maximum->ranges.front().step == 1 && is_float(statement->value.type()) &&
         !statement->accumulate;
}

std::optional<Softmax> find_softmax(const Program& program, const Site& site) {
  return is_plain_maximum(site.stmt()) ? SoftmaxFinder(program, site).find() : std::nullopt;
}

Stmt with_reductions(const Stmt& stmt,
                     const std::function<std::optional<Expr>(const Expr&)>& replace) {
  Assign statement = *stmt.as<Assign>();
  statement.value = replace_parts(statement.value, [&](const Expr& part) -> std::optional<Expr> {
    if (!part.as<Reduce>()) return std::nullopt;
    return replace(part).value_or(part);
  });
  return Stmt::make(std::move(statement), stmt.location());
}

}  // namespace dojo

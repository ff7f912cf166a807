#include "tune/expert/simplify.h"

#include <algorithm>
#include <cmath>

#include "core/moves/build.h"
#include "core/moves/sums.h"
#include "core/moves/windows.h"
#include "tune/expert/closing.h"
#include "tune/expert/fewer_passes.h"
#include "tune/expert/repairs.h"
#include "tune/expert/units.h"

namespace dojo::expert {
namespace {

/// Storing and loading an element costs about this many simple operations.
constexpr double kWorthOfAStore = 20;
/// And computing a costly one, about this many stores.
constexpr double kCostlyInStores = 1.25;
/// A search is offered the other way if the rule wins by no more than this factor.
constexpr double kClosestCall = 5;
/// A GPU computes a costly value a few times over while it waits for memory.
constexpr double kFreeRepeatsOnGpu = 2;
constexpr double kCostOfMargin = 0.06;
constexpr double kLeastShareWorthTrying = 0.1;
/// In nodes. A value that is read twice doubles as it is inlined, and again at each link of a
/// chain.
constexpr std::int64_t kLargestInlined = 200;
constexpr std::int64_t kWidestWindow = 16;
constexpr int kMostPrecomputed = 8;

Words temporaries(const Program& program) {
  Words names;
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (const auto* declaration = stmt.as<Declare>()) names.push_back(declaration->buffer.name);
  });
  return names;
}

std::vector<Reduce> reductions_in(const Expr& value) {
  std::vector<Reduce> found;
  for_each_expr(value, [&](const Expr& part) {
    if (const auto* reduction = part.as<Reduce>()) found.push_back(*reduction);
  });
  return found;
}

/// Windows that overlap along memory share their lines, which are then read with no stride.
void separate_windows(Player& player, const std::string& name) {
  const Assign statement = player.assign(name);
  for (const Reduce& reduction : reductions_in(statement.value)) {
    const auto window = find_window(statement, reduction.ranges.back().name);
    if (!window || !window->is_along_memory) continue;
    const double step =
        player.likely(stride_of(window->subscript, window->sliding.name).value_or(0));
    Player trial = player;
    if (player.likely_extent(window->within, {}) > std::abs(step) &&
        trial.attempt(moves::separate(name, window->within.name)) &&
        trial.choose_whether("separate " + name, true, 1.3)) {
      player = trial;
      return;
    }
  }
}

/// For a window whose test guards each whole product.
std::optional<Player> with_border_of_product(Player player, const std::string& name) {
  const Assign statement = player.assign(name);
  if (!has_reduction(statement.value) || !player.is_likely(name)) return std::nullopt;
  const bool is_stored =
      player.attempt(moves::guard_operand(name)) && player.attempt(moves::border(name));
  return is_stored ? std::optional(player) : std::nullopt;
}

/// A mask is followed only where it cuts a triangle. A thin border saves too little.
void skip_masked_work(Player& player) {
  // A matrix unit does the whole square sooner than vectors would do half.
  const auto is_on_unit = [&](const std::string& statement) {
    return !terms_of_units(player, player.assign(statement)).empty();
  };
  const bool keeps_squares = std::ranges::any_of(array_statements(player.program()), is_on_unit);
  for (const std::string& temporary : keeps_squares ? Words{} : temporaries(player.program())) {
    Player trial = player;
    if (!trial.attempt(moves::mask(temporary))) continue;
    const std::vector<Range> ranges = definition_of(trial.program(), temporary)->ranges;
    if (intersects(variables_of(ranges.back().extent()), names_of(ranges))) player = trial;
  }
  for (const std::string& statement : array_statements(player.program())) {
    if (reduces_only_to_repair(player.assign(statement))) continue;
    separate_windows(player, statement);
    player.attempt(moves::border(statement));
    Player in_phases = player;
    const bool has_better_way = is_on_unit(statement) ||
                                with_border_of_product(player, statement) ||
                                in_phases.attempt(moves::phases(statement));
    if (!has_better_way) player.attempt(moves::narrow(statement));
  }
}

/// Each statement becomes several, so this comes after it has taken in its epilogue.
void untest_convolutions(Player& player) {
  for (const std::string& name : array_statements(player.program())) {
    if (!has_reduction(player.assign(name).value) || !player.is_likely(name)) continue;
    const Words before = array_statements(player.program());
    if (!player.attempt(moves::phases(name))) continue;
    for (const std::string& phase : array_statements(player.program())) {
      const bool is_new = phase == name || std::ranges::count(before, phase) == 0;
      if (is_new && player.is_likely(phase)) player.attempt(moves::border(phase));
    }
  }
  for (const std::string& name : array_statements(player.program())) {
    const std::optional<Player> bordered = with_border_of_product(player, name);
    if (bordered && player.choose_whether("border " + name, true, 1.3)) player = *bordered;
  }
}

double count_points(const Player& player, const std::vector<Range>& ranges) {
  double points = 1;
  for (const Range& range : ranges) {
    points *= player.likely_extent(range, ranges);
  }
  return points;
}

/// The reads of a temporary, counting once those that one statement repeats.
std::vector<Use> distinct_reads(const std::string& temporary, const Block& block) {
  std::vector<Use> reads;
  for (const Use& use : uses_of(temporary, block)) {
    const auto repeats = [&](const Use& known) {
      return known.stmt == use.stmt && known.access == use.access;
    };
    if (!use.writes && std::ranges::none_of(reads, repeats)) reads.push_back(use);
  }
  return reads;
}

/// A reduction moves into a reader that only finishes it off, and so becomes its epilogue.
bool is_epilogue(const Assign& definition, const Use& read) {
  const auto* reader = read.stmt.as<Assign>();
  if (!reader || read.ranges != reader->ranges || !read.guards.empty() || reader->accumulate)
    return false;
  const auto is_variable = [](const Index& subscript) {
    return subscript.as_variable() != nullptr;
  };
  if (!std::ranges::all_of(read.access.subscripts, is_variable)) return false;
  const std::vector<Range> ranges = reductions_in(definition.value).front().ranges;
  return std::ranges::all_of(reductions_in(reader->value),
                             [&](const Reduce& other) { return other.ranges == ranges; });
}

/// How many times over the reads cover the temporary, beyond the first.
double repeats_of(const Player& player, const Assign& definition, const std::vector<Use>& reads) {
  const double elements = count_points(player, definition.ranges);
  double repeats = -1;
  for (const Use& read : reads) {
    if (!is_in_repair(read)) repeats += count_points(player, read.ranges) / elements;
  }
  return repeats;
}

std::vector<Use> reads_of(const Player& player, const std::string& temporary) {
  return distinct_reads(temporary, find_declare(player.program().body, temporary)->after());
}

/// What a rule says of a temporary. In a close call, `other_cost` guesses at the other way's cost.
struct Call {
  bool rule = false;
  std::optional<double> other_cost;
};

/// A temporary that is small beside the others costs little either way.
bool is_minor(const Player& player, const Assign& definition) {
  double most = 0;
  for (const std::string& statement : array_statements(player.program())) {
    most = std::max(most, count_points(player, player.assign(statement).ranges));
  }
  return count_points(player, definition.ranges) < kLeastShareWorthTrying * most;
}

/// The guessed cost of the wrong call, where repeating work costs `ratio` times storing it.
std::optional<double> cost_if_close(double ratio) {
  const double margin = std::max(ratio, 1 / ratio);
  if (ratio <= 0 || margin > kClosestCall) return std::nullopt;
  return 1 + (kCostOfMargin * margin);
}

bool would_grow_too_large(const Player& player, const Assign& definition) {
  const std::string& temporary = definition.target.buffer;
  const auto copies =
      std::ssize(uses_of(temporary, find_declare(player.program().body, temporary)->after())) - 1;
  return nodes_of(definition.value) * copies > kLargestInlined &&
         (copies > 1 || !has_reduction(definition.value));
}

/// A statement that gathers from its own target must first copy all of that.
bool would_gather_in_place(const Assign& definition, const std::vector<Use>& reads) {
  return any_expr(definition.value, [&](const Expr& part) {
    const auto* gather = part.as<Load>();
    return gather && std::ranges::any_of(gather->access.subscripts, reads_data) &&
           std::ranges::any_of(reads, [&](const Use& read) {
             return read.stmt.as<Assign>() && writes_any(read.stmt, {gather->access.buffer});
           });
  });
}

Call inlining_call(const Player& player, const Assign& definition) {
  const std::vector<Use> reads = reads_of(player, definition.target.buffer);
  const double repeats = repeats_of(player, definition, reads);
  if (reads.empty() || definition.value.as<Constant>()) return {true};
  if (would_grow_too_large(player, definition) || would_gather_in_place(definition, reads))
    return {};
  if (has_reduction(definition.value)) {
    if (reads.size() > 1 || repeats >= 0.01 || !is_epilogue(definition, reads.front())) return {};
    // Two reductions in one loop share operands, but also the registers.
    const bool joins_another = has_reduction(reads.front().stmt.as<Assign>()->value);
    if (joins_another && !terms_of_units(player, definition).empty()) return {};
    return {true, joins_another ? std::optional(1.1) : std::nullopt};
  }
  if (is_costly(definition.value)) {
    if (player.target().is_gpu() && repeats <= kFreeRepeatsOnGpu) return {true, 1.2};
    return repeats < 0.01 ? Call{true} : Call{false, cost_if_close(kCostlyInStores * repeats)};
  }
  const auto* view = definition.value.as<Load>();
  if (view && std::ranges::none_of(view->access.subscripts, reads_data)) return {true};
  double operations = 0;
  for_each_expr(definition.value,
                [&](const Expr& part) { operations += part.as<Constant>() ? 0 : 1; });
  const double ratio = operations * repeats / kWorthOfAStore;
  return {ratio <= 1, cost_if_close(ratio)};
}

/// Inlines the temporaries that reduce, or those that do not, where that pays.
void inline_temporaries(Player& player, bool reducing) {
  for (const std::string& temporary : temporaries(player.program())) {
    const auto definition = definition_of(player.program(), temporary);
    if (!definition || has_reduction(definition->value) != reducing) continue;
    const Call call = inlining_call(player, *definition);
    const bool is_choice = call.other_cost && !is_minor(player, *definition);
    Player trial = player;
    if (!(call.rule || is_choice) || !trial.attempt(moves::inline_temporary(temporary))) continue;
    if (!is_choice || player.choose_whether("inline " + temporary, call.rule, *call.other_cost)) {
      player = trial;
    }
  }
}

/// Lanes can share a search only if it runs along memory; otherwise they take one search each.
bool searches_along_memory(const Assign& statement) {
  return std::ranges::any_of(reductions_in(statement.value), [](const Reduce& search) {
    const auto* read = search.body.as<Load>();
    return is_arg_reduction(search.reduction) && read && !read->access.subscripts.empty() &&
           stride_of(read->access.subscripts.back(), search.ranges.front().name) == 1;
  });
}

/// Storing a costly value is a close call if it would be computed only a few times.
bool is_worth_storing(const Player& player, const std::string& stored) {
  const Assign definition = player.assign(stored);
  if (has_reduction(definition.value) || is_minor(player, definition)) return true;
  const double repeats = repeats_of(player, definition, reads_of(player, stored));
  if (player.target().is_gpu() && repeats <= kFreeRepeatsOnGpu) return false;
  const auto other_cost = cost_if_close(kCostlyInStores * repeats);
  return !other_cost || player.choose_whether("precompute " + stored, true, *other_cost);
}

void store_repeated_work(Player& player, const std::string& statement) {
  for (int count = 0; count < kMostPrecomputed; ++count) {
    Player trial = player;
    std::string stored;
    if (!trial.attempt_all([&] { stored = trial.play(moves::precompute(statement)); })) return;
    if (!is_worth_storing(trial, stored)) return;
    player = trial;
    move_up(player, stored);
    store_repeated_work(player, stored);
  }
}

/// A window of open size could make a sum long, and then every row of it would need a wide total.
void branch_on_window(Player& player, const std::string& statement) {
  for (const Reduce& reduction : reductions_in(player.assign(statement).value)) {
    for (std::size_t inner = 1; inner < reduction.ranges.size(); ++inner) {
      const Index extent = reduction.ranges[inner].extent();
      const std::string* size = extent.as_variable();
      if (size && player.likely(extent) < kWidestWindow &&
          !player.facts_at(statement).constant_upper_bound(extent)) {
        player.attempt(moves::branch(statement, *size, kWidestWindow));
      }
    }
  }
}

}  // namespace

std::int64_t nodes_of(const Expr& value) {
  std::int64_t nodes = 0;
  for_each_expr(value, [&](const Expr&) { ++nodes; });
  return nodes;
}

Words array_statements(const Program& program) {
  Words names;
  for_each_stmt(run_time_statements(program), [&](const Stmt& stmt) {
    if (stmt.as<Assign>() && holds_array_code({stmt})) names.push_back(stmt.as<Assign>()->name);
  });
  return names;
}

std::optional<Assign> definition_of(const Program& program, const std::string& temporary) {
  const auto site = find_site(program.body, [&](const Stmt& stmt) {
    return stmt.as<Assign>() && stmt.as<Assign>()->target.buffer == temporary;
  });
  return site ? std::optional(*site->stmt().as<Assign>()) : std::nullopt;
}

void move_up(Player& player, const std::string& statement) {
  const Site site = *find_assign(player.program().body, statement);
  const Names sources = buffers_read(Block{site.stmt()});
  std::optional<std::string> place;
  const std::size_t first = site.parent() ? 0 : constant_work_of(player.program()).statements;
  for (std::size_t earlier = site.position(); earlier > first; --earlier) {
    const Stmt& stmt = site.block()[earlier - 1];
    if (intersects(buffers_written({stmt}), sources)) break;
    if (const auto* assign = stmt.as<Assign>()) place = assign->name;
  }
  if (place) player.attempt(moves::reorder(statement, *place));
}

double likely_uses(const Player& player, const std::vector<Range>& ranges, const Expr& operand) {
  double uses = 1;
  for (const Range& range : ranges) {
    if (!depends_on(operand, range.name)) uses *= player.likely_extent(range, {});
  }
  return uses;
}

void simplify_statements(Player& player, const Names& kept_loops) {
  inline_temporaries(player, false);
  const bool has_closed = close_loops_of_products(player, kept_loops);
  if (absorb_earlier_writes(player) || has_closed) inline_temporaries(player, false);
  for (const std::string& statement : array_statements(player.program())) {
    if (has_reduction(player.assign(statement).value)) player.attempt(moves::try_plain(statement));
  }
  // It stores a window's border in the unit's own type, and so comes before any other is stored.
  group_terms_for_units(player);
  // The threads of a tile share its operands only if their loops have the same bounds.
  const bool is_gpu = player.target().is_gpu();
  if (!is_gpu) skip_masked_work(player);
  inline_temporaries(player, true);
  compute_in_results(player);
  if (!is_gpu) {
    untest_convolutions(player);
    mirror_symmetric_products(player);
  }
  for (const std::string& statement : array_statements(player.program())) {
    player.attempt(moves::detach(statement));
  }
  split_floats_for_units(player);
  for (const std::string& statement : array_statements(player.program())) {
    if (reduces_only_to_repair(player.assign(statement))) continue;
    if (searches_along_memory(player.assign(statement)))
      player.attempt(moves::split_argmax(statement));
    store_repeated_work(player, statement);
    if (!is_gpu) branch_on_window(player, statement);
  }
}

}  // namespace dojo::expert

#include "expert/simplify.h"

#include <algorithm>

#include "moves/build.h"
#include "moves/sums.h"

namespace dojo::expert {
namespace {

/// Storing and loading an element costs about this many simple operations.
constexpr double kWorthOfAStore = 20;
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

std::optional<Assign> definition_of(const Program& program, const std::string& temporary) {
  const auto site = find_site(program.body, [&](const Stmt& stmt) {
    return stmt.as<Assign>() && stmt.as<Assign>()->target.buffer == temporary;
  });
  return site ? std::optional(*site->stmt().as<Assign>()) : std::nullopt;
}

/// A mask is followed only where it cuts a triangle. A thin border saves too little.
void skip_masked_work(Player& player) {
  for (const std::string& temporary : temporaries(player.program())) {
    Player trial = player;
    if (!trial.attempt("mask", temporary)) continue;
    const std::vector<Range> ranges = definition_of(trial.program(), temporary)->ranges;
    if (intersects(variables_of(ranges.back().extent()), names_of(ranges))) player = trial;
  }
  for (const std::string& statement : array_statements(player.program())) {
    player.attempt("border", statement);
    player.attempt("narrow", statement);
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

bool is_worth_inlining(const Player& player, const std::string& temporary) {
  const auto definition = definition_of(player.program(), temporary);
  if (!definition) return false;
  const Site site = *find_declare(player.program().body, temporary);
  const std::vector<Use> reads = distinct_reads(temporary, site.after());
  const double elements = count_points(player, definition->ranges);
  double repeats = -1;
  for (const Use& read : reads) {
    repeats += count_points(player, read.ranges) / elements;
  }
  if (reads.empty() || definition->value.as<Constant>()) return true;
  if (has_reduction(definition->value)) {
    return reads.size() == 1 && repeats < 0.01 && is_epilogue(*definition, reads.front());
  }
  if (is_costly(definition->value)) return repeats < 0.01;
  double operations = 0;
  for_each_expr(definition->value,
                [&](const Expr& part) { operations += part.as<Constant>() ? 0 : 1; });
  const auto* view = definition->value.as<Load>();
  const bool is_plain_view = view && std::ranges::none_of(view->access.subscripts, reads_data);
  return is_plain_view || operations * repeats <= kWorthOfAStore;
}

/// Lanes can share a search only if it runs along memory; otherwise they take one search each.
bool searches_along_memory(const Assign& statement) {
  return std::ranges::any_of(reductions_in(statement.value), [](const Reduce& search) {
    const auto* read = search.body.as<Load>();
    return is_arg_reduction(search.reduction) && read && !read->access.subscripts.empty() &&
           stride_of(read->access.subscripts.back(), search.ranges.front().name) == 1;
  });
}

/// Moves a statement up to just after the last one that it depends on.
void move_up(Player& player, const std::string& statement) {
  const Site site = *find_assign(player.program().body, statement);
  const Names sources = buffers_read(Block{site.stmt()});
  std::optional<std::string> place;
  for (std::size_t earlier = site.position(); earlier > 0; --earlier) {
    const Stmt& stmt = site.block()[earlier - 1];
    if (intersects(buffers_written({stmt}), sources)) break;
    if (const auto* assign = stmt.as<Assign>()) place = assign->name;
  }
  if (place) player.attempt("reorder", statement, *place);
}

void store_repeated_work(Player& player, const std::string& statement) {
  for (int count = 0; count < kMostPrecomputed; ++count) {
    std::string stored;
    if (!player.attempt_all([&] { stored = player.play("precompute", statement).front(); })) return;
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
        player.attempt("branch", statement, *size, kWidestWindow);
      }
    }
  }
}

}  // namespace

Words array_statements(const Program& program) {
  Words names;
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (stmt.as<Assign>() && holds_array_code({stmt})) names.push_back(stmt.as<Assign>()->name);
  });
  return names;
}

void simplify_statements(Player& player) {
  for (const std::string& temporary : temporaries(player.program())) {
    const auto definition = definition_of(player.program(), temporary);
    const bool is_elementwise = definition && !has_reduction(definition->value);
    if (is_elementwise && is_worth_inlining(player, temporary)) player.attempt("inline", temporary);
  }
  skip_masked_work(player);
  for (const std::string& temporary : temporaries(player.program())) {
    const auto definition = definition_of(player.program(), temporary);
    const bool reduces = definition && has_reduction(definition->value);
    if (reduces && is_worth_inlining(player, temporary)) player.attempt("inline", temporary);
  }
  for (const std::string& statement : array_statements(player.program())) {
    player.attempt("detach", statement);
  }
  for (const std::string& statement : array_statements(player.program())) {
    if (searches_along_memory(player.assign(statement))) player.attempt("split_argmax", statement);
    store_repeated_work(player, statement);
    branch_on_window(player, statement);
  }
}

}  // namespace dojo::expert

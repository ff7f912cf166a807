#include "core/grad/recipes.h"

#include <algorithm>

#include "core/grad/ruled_calls.h"
#include "core/ir/control.h"

namespace dojo::grad {
namespace {

/// What a block's statements touch, by position.
struct Touches {
  explicit Touches(const Block& block) {
    for (const Stmt& stmt : block) {
      written.push_back(buffers_written({stmt}));
      for (const std::string& name : buffers_mentioned({stmt})) {
        last_use[name] = written.size() - 1;
      }
      for_each_part(
          stmt, [](const Expr&) {},
          [&](const Index& index) { in_indices.merge(buffers_read(index)); });
    }
  }

  std::vector<Names> written;
  std::map<std::string, std::size_t> last_use;
  Names in_indices;
};

/// The last position at which what the definition reads is still as it was. An assignment is undone
/// before its adjoint runs, so it may change that itself.
std::size_t horizon_of(const Block& block, std::size_t definition, const Touches& touches) {
  const Names reads = buffers_read(Block{block[definition]});
  for (std::size_t position = definition + 1; position < block.size(); ++position) {
    if (intersects(touches.written[position], reads))
      return block[position].as<Assign>() ? position : position - 1;
  }
  return block.size();
}

bool has_limits(const Facts& facts) {
  return std::ranges::all_of(facts.ranges(), [&](const Range& range) {
    // A `while` is reversed a few steps at a time.
    return is_endless(range) || room_for(range.extent(), facts, facts.range_names()).has_value();
  });
}

void add_recipes(const Block& block, const Facts& facts, Recipes& recipes) {
  const Touches touches(block);
  Buffers declared;
  std::map<std::string, std::size_t> horizons;
  for (std::size_t position = 0; position < block.size(); ++position) {
    const Stmt& stmt = block[position];
    if (const auto* declaration = stmt.as<Declare>())
      declared[declaration->buffer.name] = declaration->buffer;
    if (const auto* loop = stmt.as<Loop>())
      add_recipes(loop->body, facts.inside(loop->range), recipes);
    if (const auto* branch = stmt.as<If>(); branch && !ruled_call_of(stmt)) {
      add_recipes(branch->then_block, facts.given(branch->condition), recipes);
      add_recipes(branch->else_block, facts.given(branch->condition, false), recipes);
    }
    if (!stmt.as<Assign>() || !declared.contains(stmt.as<Assign>()->target.buffer)) continue;
    const std::string& name = stmt.as<Assign>()->target.buffer;
    const auto writes_it = [&](const Names& written) { return written.contains(name); };
    if (std::ranges::count_if(touches.written, writes_it) > 1 || touches.in_indices.contains(name))
      continue;

    Recipe recipe{declared.at(name), stmt, {}, facts.ranges(), !has_limits(facts)};
    std::size_t horizon = horizon_of(block, position, touches);
    for (const std::string& source : buffers_read(Block{stmt})) {
      if (!horizons.contains(source)) continue;
      recipe.sources.insert(source);
      horizon = std::min(horizon, horizons.at(source));
    }
    if (touches.last_use.at(name) > horizon) continue;
    horizons[name] = horizon;
    recipes.emplace(name, std::move(recipe));
  }
}

void add_steps(const std::string& name, const Recipes& recipes, const Names& remade,
               std::vector<std::string>& steps) {
  for (const std::string& source : recipes.at(name).sources) {
    if (remade.contains(source) && std::ranges::count(steps, source) == 0)
      add_steps(source, recipes, remade, steps);
  }
  steps.push_back(name);
}

}  // namespace

Recipes recipes_of(const Block& body, const Facts& facts) {
  Recipes recipes;
  add_recipes(body, facts, recipes);
  return recipes;
}

std::vector<std::string> steps_to_remake(const std::string& name, const Recipes& recipes,
                                         const Names& remade) {
  std::vector<std::string> steps;
  add_steps(name, recipes, remade, steps);
  return steps;
}

}  // namespace dojo::grad

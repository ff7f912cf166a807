#include "core/moves/site.h"

#include <utility>

namespace dojo {
namespace {

bool search(const Block& block, const std::function<bool(const Stmt&)>& test, Site& site) {
  for (std::size_t position = 0; position < block.size(); ++position) {
    const Stmt& stmt = block[position];
    site.path.push_back({&block, position});
    if (test(stmt)) return true;
    if (const auto* loop = stmt.as<Loop>(); loop && search(loop->body, test, site)) return true;
    if (const auto* branch = stmt.as<If>()) {
      if (search(branch->then_block, test, site)) return true;
      if (search(branch->else_block, test, site)) return true;
    }
    site.path.pop_back();
  }
  return false;
}

}  // namespace

Block Site::before() const {
  return {block().begin(), block().begin() + static_cast<std::ptrdiff_t>(position())};
}

Block Site::after() const {
  return {block().begin() + static_cast<std::ptrdiff_t>(position()) + 1, block().end()};
}

std::optional<Site> Site::parent() const {
  if (path.size() == 1) return std::nullopt;
  return Site{{path.begin(), path.end() - 1}};
}

std::optional<Site> Site::within(const Block& ancestor) const {
  std::optional<Site> site = *this;
  while (site && &site->block() != &ancestor) {
    site = site->parent();
  }
  return site;
}

Facts Site::facts(const Program& program) const {
  Facts facts(program);
  // Entering a run of loops at once spares copying the facts for each.
  std::vector<Range> loops;
  for (std::size_t level = 0; level + 1 < path.size(); ++level) {
    const Stmt& outer = (*path[level].block)[path[level].position];
    if (const auto* loop = outer.as<Loop>()) {
      loops.push_back(loop->range);
      continue;
    }
    const auto* branch = outer.as<If>();
    const bool truth = path[level + 1].block == &branch->then_block;
    facts = facts.inside(std::exchange(loops, {})).given(branch->condition, truth);
  }
  return facts.inside(loops);
}

std::optional<Site> find_site(const Block& body, const std::function<bool(const Stmt&)>& test) {
  Site site;
  return search(body, test, site) ? std::optional(site) : std::nullopt;
}

std::optional<Site> find_loop(const Block& body, const std::string& name) {
  return find_site(body, [&](const Stmt& stmt) {
    return stmt.as<Loop>() && stmt.as<Loop>()->range.name == name;
  });
}

std::optional<Site> find_assign(const Block& body, const std::string& name) {
  return find_site(
      body, [&](const Stmt& stmt) { return stmt.as<Assign>() && stmt.as<Assign>()->name == name; });
}

std::optional<Site> find_declare(const Block& body, const std::string& name) {
  return find_site(body, [&](const Stmt& stmt) {
    return stmt.as<Declare>() && stmt.as<Declare>()->buffer.name == name;
  });
}

Program replace_block(const Program& program, const Site& site, Block block) {
  if (const auto parent = site.parent()) {
    const Stmt rebuilt = map_blocks(
        parent->stmt(), [&](const Block& old) { return &old == &site.block() ? block : old; });
    return replace(program, *parent, {rebuilt});
  }
  Program result = program;
  result.body = std::move(block);
  return result;
}

Program replace(const Program& program, const Site& site, const Block& statements) {
  Block block = site.before();
  append(block, statements);
  append(block, site.after());
  return replace_block(program, site, std::move(block));
}

}  // namespace dojo

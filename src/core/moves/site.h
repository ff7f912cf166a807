// Finding a named place in a program, and replacing what stands there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/facts.h"
#include "core/ir/traverse.h"

namespace dojo {

/// A statement and its surroundings. It points into a program, which must outlive it.
struct Site {
  struct Step {
    const Block* block = nullptr;
    std::size_t position = 0;
  };
  /// From the program's body down to the statement's own block.
  std::vector<Step> path;

  const Block& block() const { return *path.back().block; }
  std::size_t position() const { return path.back().position; }
  const Stmt& stmt() const { return block()[position()]; }
  Block before() const;
  Block after() const;
  /// The loop or condition directly around the statement.
  std::optional<Site> parent() const;
  /// The statement of `ancestor` that is or holds this one.
  std::optional<Site> within(const Block& ancestor) const;
  /// What is known just before the statement.
  Facts facts(const Program& program) const;
};

std::optional<Site> find_site(const Block& body, const std::function<bool(const Stmt&)>& test);
std::optional<Site> find_loop(const Block& body, const std::string& name);
std::optional<Site> find_assign(const Block& body, const std::string& name);
std::optional<Site> find_declare(const Block& body, const std::string& name);

/// The program with the site's whole block replaced. All other statements stay shared.
Program replace_block(const Program& program, const Site& site, Block block);
/// The program with the site's statement replaced.
Program replace(const Program& program, const Site& site, const Block& statements);

/// A statement with the location of the one at `site`.
template <class T>
Stmt at(const Site& site, T value) {
  return Stmt::make(std::move(value), site.stmt().location());
}

}  // namespace dojo

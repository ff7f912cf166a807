#include "core/analysis/safety.h"

#include <set>
#include <tuple>

#include "core/analysis/safety/bounds.h"
#include "core/analysis/safety/definedness.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

/// Tells the accesses of a text apart. Those that it confuses are all checked if one has to be.
using AccessKey = std::tuple<int, int, Access>;

AccessKey key_of(const Access& access) {
  return {access.location.line, access.location.column, access};
}

/// Memory is set aside before the kernel starts, when only the sizes are known.
void require_bounded(const safety::Temporary& temporary, const Facts& on_entry) {
  Facts facts = on_entry.inside(temporary.place.ranges);
  for (const Guard& guard : temporary.place.guards) {
    facts = facts.given(guard.condition, guard.truth);
  }
  for (const Index& dimension : temporary.buffer.shape) {
    if (facts.upper_bound(dimension, facts.range_names())) continue;
    fail_at(temporary.location,
            "the dimension {} of {} has no upper bound in terms of the sizes; give it one with min",
            to_text(dimension), temporary.buffer.name);
  }
}

Block with_checks(Block body, const safety::Sites& sites, const std::set<AccessKey>& checked) {
  Names affected;
  for (const safety::Site& site : sites.accesses) {
    const Access& access = site.use.access;
    if (access.checked != checked.contains(key_of(access))) affected.insert(access.buffer);
  }
  for (const std::string& buffer : affected) {
    body = rewrite_accesses(body, buffer, [&](Access access) {
      access.checked = checked.contains(key_of(access));
      return access;
    });
  }
  return body;
}

/// The results and temporaries that the named assignments read.
Names unwritten_buffers_read(const Program& program, const Names& assignments) {
  Names buffers;
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (assign && assignments.contains(assign->name)) buffers.merge(buffers_read(Block{stmt}));
  });
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Result) buffers.erase(parameter.buffer.name);
  }
  return buffers;
}

}  // namespace

Program make_safe(const Program& program) {
  const safety::Sites sites = safety::sites_of(program);
  const Buffers buffers = buffers_of(program);
  const Facts on_entry(program);
  for (const safety::Temporary& temporary : sites.temporaries) {
    require_bounded(temporary, on_entry);
  }

  safety::Translator translator(program);
  safety::Requirements requirements(program, translator);
  std::set<AccessKey> checked;
  for (const safety::Site& site : sites.accesses) {
    const Use& use = site.use;
    if (use.access.subscripts.empty()) continue;
    const Facts facts = facts_at(use, on_entry);
    if (!safety::confine(use, buffers.at(use.access.buffer), facts, translator, requirements)) {
      checked.insert(key_of(use.access));
    }
  }
  safety::require_defined(program, sites, safety::Demand::ReadsAndResults, translator,
                          requirements);

  Program safe = program;
  safe.body = with_checks(program.body, sites, checked);
  for (const Expr& requirement : requirements.added()) {
    safe.requirements.push_back(requirement);
  }
  return safe;
}

std::optional<std::string> unwritten_read(const Program& program, const Names& assignments) {
  const Names suspects = unwritten_buffers_read(program, assignments);
  if (suspects.empty()) return std::nullopt;
  safety::Sites sites = safety::sites_of(program, &suspects);
  std::erase_if(sites.accesses, [&](const safety::Site& site) {
    const Use& use = site.use;
    if (use.writes && !use.accumulate) return false;
    return !use.stmt.as<Assign>() || !assignments.contains(use.stmt.as<Assign>()->name);
  });
  safety::Translator translator(program);
  safety::Requirements requirements(program, translator);
  try {
    safety::require_defined(program, sites, safety::Demand::ReadsAtAllSizes, translator,
                            requirements);
  } catch (const SourceError& fault) {
    return fault.what();
  }
  return std::nullopt;
}

}  // namespace dojo

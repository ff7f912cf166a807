#include "backend/lower/expand.h"

#include "backend/lower/jam.h"
#include "backend/lower/tails.h"
#include "core/ir/match.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

constexpr std::int64_t kMostStatements = 100'000;

bool accumulates(const Stmt& stmt) { return stmt.as<Assign>() && stmt.as<Assign>()->accumulate; }

/// Stands for the index of a group's first copy.
constexpr const char* kFirstCopy = "%first";

/// Lets the copies share each prefetch that is the same throughout a whole group.
Block with_shared_prefetches(const Loop& loop) {
  const Range& range = loop.range;
  const int copies = loop.marks.interleave;
  const Index first = range.start + (Index::variable(kFirstCopy) * copies);
  return rewrite_stmts(loop.body, [&](const Stmt& stmt) -> Block {
    const auto* hint = stmt.as<Prefetch>();
    if (!hint || substitute(hint->access, {{range.name, first}}) !=
                     substitute(hint->access, {{range.name, first + (copies - 1)}})) {
      return {stmt};
    }
    return substitute(Block{stmt}, {{range.name, Index::variable(kFirstCopy)}});
  });
}

class Expander {
 public:
  explicit Expander(const Program& program)
      : names_(names_of(program)), buffers_(buffers_of(program)) {}

  Block expand(const Block& block, const Facts& facts) {
    Block result;
    for (const Stmt& stmt : block) {
      if (++statements_ > kMostStatements) {
        fail("unrolling and interleaving would make more than {} statements", kMostStatements);
      }
      match(
          stmt, [&](const Declare&) { result.push_back(stmt); },
          [&](const Assign&) { result.push_back(stmt); },
          [&](const Loop& loop) { append(result, expand(loop, facts)); },
          [&](const If& branch) {
            const Expr& condition = branch.condition;
            result.push_back(
                Stmt::make(If{condition, expand(branch.then_block, facts.given(condition)),
                              expand(branch.else_block, facts.given(condition, false))}));
          },
          [&](const Prefetch&) { result.push_back(stmt); },
          [&](const Raise&) { result.push_back(stmt); });
    }
    return result;
  }

 private:
  Block expand(const Loop& loop, const Facts& facts) {
    const Range& range = loop.range;
    const int size = std::max(loop.marks.interleave, loop.marks.unroll);
    if (size == 1)
      return {Stmt::make(Loop{range, loop.marks, expand(loop.body, facts.inside(range))})};

    const Tails tails = tails_of(range, size, facts);
    Block result;
    if (tails.has_whole_groups) {
      append(result, in_groups(loop, range.start, size, loop.marks.parallel, facts));
    }
    if (!tails.has_tail) return result;
    if (tails.fixed_length > 0) {
      append(result, in_groups(loop, range.stop - tails.length, tails.fixed_length, false, facts));
      return result;
    }
    // Half a group keeps most of the reuse, at half the code of a case for each length.
    const bool is_tile = loop.marks.interleave > 3 && any_stmt(loop.body, accumulates);
    const int half = is_tile ? size / 2 : 1;
    append(result, in_groups(loop, range.stop - tails.length, half, false, facts));
    if (half > 1) {
      append(result, in_groups(loop, range.stop - floor_mod(tails.length, half), 1, false, facts));
    }
    return result;
  }

  /// As many whole groups as fit between `start` and the loop's end.
  Block in_groups(const Loop& loop, const Index& start, std::int64_t size, bool parallel,
                  const Facts& facts) {
    const Range range{loop.range.name, start, loop.range.stop - size + 1, size};
    const bool runs_once = range.extent() == 1;
    const Facts inside = runs_once ? facts : facts.inside(range);
    // With its start in place of its index, a lone group's tests of that index fold away.
    const bool is_lone =
        runs_once || (size > 1 && facts.is_plainly_nonnegative(1 - range.extent()));
    const Index first = is_lone ? start : Index::variable(range.name);
    std::vector<Block> copies;
    copies.reserve(static_cast<std::size_t>(size));
    const Block each = loop.marks.interleave > 1 ? with_shared_prefetches(loop) : loop.body;
    for (std::int64_t copy = 0; copy < size; ++copy) {
      const Substitution indices{{range.name, first + copy}, {kFirstCopy, first}};
      copies.push_back(own_temporaries(substitute(each, indices)));
    }
    Block body = loop.marks.interleave > 1 ? jam(copies, inside, buffers_) : in_order(copies);
    body = expand(body, inside);
    return runs_once ? body : Block{Stmt::make(Loop{range, {.parallel = parallel}, body})};
  }

  /// Unrolled copies may depend on each other, so their assignments get names of their own.
  Block in_order(const std::vector<Block>& copies) {
    Block result;
    for (const Block& copy : copies) {
      const std::string suffix = fmt::format(".{}", ++unrolled_);
      append(result, rewrite_stmts(copy, [&](const Stmt& stmt) -> Block {
               if (!stmt.as<Assign>()) return {stmt};
               Assign assign = *stmt.as<Assign>();
               assign.name += suffix;
               return {Stmt::make(std::move(assign))};
             }));
    }
    return result;
  }

  Block own_temporaries(Block body) {
    std::map<std::string, std::string> renamed;
    for (const std::string& name : buffers_declared(body)) {
      renamed[name] = claim_name(name, names_);
      body = rewrite_accesses(body, name, [&](Access access) {
        access.buffer = renamed[name];
        return access;
      });
    }
    return rewrite_stmts(body, [&](const Stmt& stmt) -> Block {
      if (!stmt.as<Declare>()) return {stmt};
      Buffer buffer = stmt.as<Declare>()->buffer;
      buffer.name = renamed.at(buffer.name);
      buffers_[buffer.name] = buffer;
      return {Stmt::make(Declare{buffer}, stmt.location())};
    });
  }

  Names names_;
  Buffers buffers_;
  std::int64_t statements_ = 0;
  int unrolled_ = 0;
};

}  // namespace

Program expand_copies(const Program& program) {
  Program result = program;
  result.body = Expander(program).expand(program.body, Facts(program));
  return result;
}

}  // namespace dojo

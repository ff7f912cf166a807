#include "core/analysis/uses.h"

#include <algorithm>
#include <span>

#include "core/ir/match.h"

namespace dojo {
namespace {

class Collector {
 public:
  /// Only the uses of `buffers`, unless that is null.
  explicit Collector(const Names* buffers) : buffers_(buffers) {}

  std::vector<Use> take() { return std::move(uses_); }

  void visit(const Block& block) {
    for (const Stmt& stmt : block) {
      stmt_ = &stmt;
      match(
          stmt, [&](const Declare& declare) { visit(declare.buffer.shape); },
          [&](const Assign& assign) {
            if (may_matter(stmt)) visit(assign);
          },
          [&](const Loop& loop) { within({&loop.range, 1}, [&] { visit(loop.body); }); },
          [&](const If& branch) {
            visit(branch.condition);
            guarded({branch.condition, true}, branch.then_block);
            guarded({branch.condition, false}, branch.else_block);
          },
          [](const Prefetch&) {}, [](const Raise&) {});
    }
  }

 private:
  /// A quick test, for the commonest question: that about one buffer.
  bool may_matter(const Stmt& stmt) const {
    if (buffers_ == nullptr || buffers_->size() != 1) return true;
    return writes_any(stmt, *buffers_) || reads_buffer(stmt, *buffers_->begin());
  }

  void visit(const Assign& assign) {
    within(assign.ranges, [&] {
      visit(assign.value);
      visit(assign.target.subscripts);
      add(assign.target, true, assign.accumulate);
    });
  }

  void visit(const Expr& expr) {
    if (const auto* read = expr.as<Load>()) {
      visit(read->access.subscripts);
      add(read->access, false, std::nullopt);
    } else if (const auto* conversion = expr.as<Cast>()) {
      visit(conversion->operand);
    } else if (const auto* apply = expr.as<Apply>()) {
      visit(*apply);
    } else if (const auto* reduction = expr.as<Reduce>()) {
      within(reduction->ranges, [&] { visit(reduction->body); });
    }
  }

  void visit(const Apply& apply) {
    for (std::size_t position = 0; position < apply.operands.size(); ++position) {
      if (const auto truth = guard_of_operand(apply.op, position)) {
        guarded({apply.operands[0], *truth}, apply.operands[position]);
      } else {
        visit(apply.operands[position]);
      }
    }
  }

  void visit(const std::vector<Index>& indices) {
    for (const Index& index : indices) {
      visit_data(index);
    }
  }

  void visit_data(const Index& index) {
    for_each_atom(index, [&](const Atom& atom) {
      if (atom->kind == AtomKind::Data) visit(*atom->data);
    });
  }

  void add(const Access& access, bool writes, std::optional<Reduction> accumulate) {
    if (buffers_ != nullptr && !buffers_->contains(access.buffer)) return;
    std::vector<Range> ranges;
    ranges.reserve(ranges_.size());
    for (const Range* range : ranges_) {
      ranges.push_back(*range);
    }
    uses_.push_back({access, writes, accumulate, std::move(ranges), guards_, *stmt_});
  }

  void within(std::span<const Range> ranges, const std::function<void()>& visit_body) {
    for (const Range& range : ranges) {
      visit_data(range.start);
      visit_data(range.stop);
      ranges_.push_back(&range);
    }
    visit_body();
    ranges_.resize(ranges_.size() - ranges.size());
  }

  template <class Code>
  void guarded(const Guard& guard, const Code& code) {
    guards_.push_back(guard);
    visit(code);
    guards_.pop_back();
  }

  const Names* buffers_;
  std::vector<Use> uses_;
  std::vector<const Range*> ranges_;
  std::vector<Guard> guards_;
  const Stmt* stmt_ = nullptr;
};

}  // namespace

std::vector<Use> uses_in(const Block& block) {
  Collector collector(nullptr);
  collector.visit(block);
  return collector.take();
}

std::vector<Use> uses_of_any(const Names& buffers, const Block& block) {
  Collector collector(&buffers);
  if (!buffers.empty()) collector.visit(block);
  return collector.take();
}

std::vector<Use> uses_of(const std::string& buffer, const Block& block) {
  return uses_of_any({buffer}, block);
}

bool has_checked_use(const std::vector<Use>& uses) {
  return std::ranges::any_of(uses, [](const Use& use) { return use.access.checked; });
}

Facts facts_at(const Use& use, const Facts& outside) {
  Facts facts = outside.inside(use.ranges);
  for (const Guard& guard : use.guards) {
    facts = facts.given(guard.condition, guard.truth);
  }
  return facts;
}

bool can_speculate(const Expr& value, const Facts& facts, const Buffers& buffers) {
  const Block reader{Stmt::make(Assign{.value = value})};
  return std::ranges::all_of(uses_in(reader), [&](const Use& use) {
    return use.writes ||
           facts_at(use, facts).proves_in_bounds(use.access, buffers.at(use.access.buffer));
  });
}

}  // namespace dojo

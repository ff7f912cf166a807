#include "core/grad/survey.h"

#include <algorithm>

#include "core/analysis/work.h"
#include "core/grad/discarding.h"
#include "core/grad/tidy.h"

namespace dojo::grad {
namespace {

void extend(Stretch& stretch, int point) {
  stretch = stretch.last < stretch.first
                ? Stretch{point, point}
                : Stretch{std::min(stretch.first, point), std::max(stretch.last, point)};
}

class Surveyor {
 public:
  Surveyor(const Subject& subject, Draft draft, const Names& results, const Sizes& sizes)
      : subject_(subject), draft_(std::move(draft)), sizes_(sizes) {
    Plan plan;
    for (const auto& [name, recipe] : subject.recipes) {
      plan.remade.insert(name);
    }
    Passes passes = sweep(subject, plan, draft_);
    append(passes.forward, passes.backward);
    body_ = with_plain_contractions(tidied(passes.forward, results), subject.facts, draft_);
    purposes_ = passes.purposes;
    for (int point = 0; point < std::ssize(body_); ++point) {
      for (const std::string& name : buffers_mentioned({body_[point]})) {
        extend(uses_[name], point);
      }
    }
  }

  Ledger run() {
    ledger_.base.resize(body_.size());
    for (const Stmt& stmt : subject_.body) {
      if (stmt.as<Loop>()) add_loop(stmt);
    }
    for_each_stmt(subject_.body, [&](const Stmt& stmt) {
      const auto recipe = stmt.as<Assign>()
                              ? subject_.recipes.find(stmt.as<Assign>()->target.buffer)
                              : subject_.recipes.end();
      if (recipe != subject_.recipes.end() && !recipe->second.must_be_remade)
        add_item(recipe->second);
    });
    for (int point = 0; point < std::ssize(body_); ++point) {
      add_buffers({body_[point]}, subject_.facts, point, true);
    }
    return ledger_;
  }

 private:
  double most(const Index& index, const Facts& facts) const {
    const auto bound = facts.upper_bound(index, facts.range_names());
    return static_cast<double>(
        std::max<std::int64_t>(evaluate(bound.value_or(0), sizes_).value_or(0), 0));
  }

  double bytes_of(const Buffer& buffer, const Facts& facts) const {
    double bytes = byte_size(buffer.type);
    for (const Index& length : buffer.shape) {
      bytes *= most(length, facts);
    }
    return bytes;
  }

  /// A copy does no arithmetic, but is not free.
  double operations_of(const Block& block, double elements) const {
    Program program = draft_.setting({}).program;
    program.body = block;
    return count_work(program, sizes_).operations + elements;
  }

  void add_loop(const Stmt& stmt) {
    const Loop& source = *stmt.as<Loop>();
    TimeLoop loop{source.range.name, evaluate(source.range.extent(), sizes_).value_or(0)};
    std::optional<int> forward;
    for (int point = 0; point < std::ssize(body_); ++point) {
      const auto* written = body_[point].as<Loop>();
      if (!written || written->range.name != loop.name) continue;
      if (written->range.step > 0) forward = point;
      if (written->range.step < 0) loop.points = {forward.value_or(0), point};
    }
    if (loop.steps < 2 || loop.points.last < 0) return;
    Names every_assignment;
    for_each_stmt(source.body, [&](const Stmt& inner) {
      if (inner.as<Assign>()) every_assignment.insert(inner.as<Assign>()->name);
    });
    for (const std::string& name : state_of(source, every_assignment)) {
      loop.state_bytes += bytes_of(draft_.buffer(name), subject_.facts);
    }
    loop.operations = operations_of({stmt}, static_cast<double>(loop.steps));
    ledger_.loops.push_back(loop);
  }

  std::optional<std::size_t> loop_named(const std::string& name) const {
    const auto loop = std::ranges::find(ledger_.loops, name, &TimeLoop::name);
    return loop == ledger_.loops.end() ? std::nullopt
                                       : std::optional<std::size_t>(loop - ledger_.loops.begin());
  }

  void add_item(const Recipe& recipe) {
    const Facts facts = subject_.facts.inside(recipe.loops);
    Item item{recipe.buffer.name, bytes_of(recipe.buffer, facts)};
    item.kept_bytes = item.bytes;
    for (const Range& range : recipe.loops) {
      item.kept_bytes *= most(range.extent(), facts);
    }
    item.operations = operations_of(nest(recipe.loops, {recipe.definition}, {}),
                                    item.kept_bytes / byte_size(recipe.buffer.type));
    int last_use = -1;
    for (const auto& [name, purpose] : purposes_) {
      if (purpose.original != item.name || purpose.kind == Purpose::Kind::Tape ||
          !uses_.contains(name))
        continue;
      last_use = std::max(last_use, uses_.at(name).last);
      if (purpose.kind == Purpose::Kind::Helper) continue;
      item.is_needed = true;
      item.remade = uses_.at(name);
    }
    item.kept = {
        uses_.contains(item.name) ? uses_.at(item.name).last + (recipe.loops.empty() ? 1 : 0) : 0,
        last_use};
    item.loop = recipe.loops.empty() ? std::nullopt : loop_named(recipe.loops.front().name);
    if (item.loop) item.kept = ledger_.loops[*item.loop].points;
    for (std::size_t earlier = 0; earlier < ledger_.items.size(); ++earlier) {
      if (recipe.sources.contains(ledger_.items[earlier].name)) item.sources.push_back(earlier);
    }
    ledger_.items.push_back(item);
  }

  void add_buffers(const Block& block, const Facts& facts, int point, bool is_top) {
    for (const Stmt& stmt : block) {
      if (const auto* declaration = stmt.as<Declare>()) {
        const Buffer& buffer = declaration->buffer;
        add_buffer(buffer.name, bytes_of(buffer, facts),
                   is_top ? uses_[buffer.name] : Stretch{point, point});
      } else if (const auto* loop = stmt.as<Loop>()) {
        add_buffers(loop->body, facts.inside(loop->range), point, false);
      } else if (const auto* branch = stmt.as<If>()) {
        add_buffers(branch->then_block, facts, point, false);
        add_buffers(branch->else_block, facts, point, false);
      }
    }
  }

  void add_buffer(const std::string& name, double bytes, const Stretch& points) {
    if (const auto purpose = purposes_.find(name); purpose != purposes_.end()) {
      if (purpose->second.kind != Purpose::Kind::Tape) return;
      if (const auto loop = loop_named(purpose->second.loop)) {
        ledger_.loops[*loop].tape_bytes += bytes;
        return;
      }
    }
    for (int point = points.first; point <= points.last; ++point) {
      ledger_.base[point] += bytes;
    }
  }

  const Subject& subject_;
  Draft draft_;
  const Sizes& sizes_;
  Block body_;
  std::map<std::string, Purpose> purposes_;
  std::map<std::string, Stretch> uses_;
  Ledger ledger_;
};

}  // namespace

Ledger survey(const Subject& subject, Draft draft, const Names& results, const Sizes& sizes) {
  return Surveyor(subject, std::move(draft), results, sizes).run();
}

}  // namespace dojo::grad

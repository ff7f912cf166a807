#include "core/grad/adjoint.h"

#include "core/grad/activity.h"
#include "core/grad/gather.h"

namespace dojo::grad {
namespace {

class AdjointWriter {
 public:
  AdjointWriter(const SlopeBuffers& slopes, ChainSetting setting, Draft& draft)
      : slopes_(slopes), setting_(std::move(setting)), draft_(draft) {}

  /// `unwritten` are the buffers whose present contents do not matter.
  void add(const Block& block, const Facts& facts) {
    Names unwritten;
    for (const Stmt& stmt : block) {
      if (const auto* declaration = stmt.as<Declare>()) {
        unwritten.insert(declaration->buffer.name);
      } else if (const auto* loop = stmt.as<Loop>()) {
        add(loop->body, facts.inside(loop->range));
      } else if (const auto* branch = stmt.as<If>()) {
        add(branch->then_block, facts.given(branch->condition));
        add(branch->else_block, facts.given(branch->condition, false));
      } else if (const auto* assign = stmt.as<Assign>();
                 assign != nullptr && slopes_.contains(assign->target.buffer)) {
        const bool overwrites = !unwritten.contains(assign->target.buffer);
        adjoints_[assign->name] = adjoint_of(stmt, overwrites, facts);
      }
      for (const std::string& name : buffers_written({stmt})) {
        unwritten.erase(name);
      }
    }
  }

  Adjoints take() { return std::move(adjoints_); }

 private:
  Access slope_of(Access element) const {
    element.buffer = slopes_.at(element.buffer).name;
    return element;
  }

  Adjoint adjoint_of(const Stmt& stmt, bool overwrites, const Facts& facts) {
    const Assign& forward = *stmt.as<Assign>();
    const Access slope = slope_of(forward.target);
    Adjoint adjoint;
    Expr seed = draft_.read(slope);
    Block clearing;
    if (overwrites && !forward.accumulate)
      clearing = {statement(forward.ranges, slope, zero(seed.type()))};
    if (sloping_reads(forward.value).contains(forward.target.buffer)) {
      const auto table = draft_.table(slope.buffer + ".seed", seed.type(), forward.ranges, facts);
      if (!table)
        fail_at(stmt.location(), "cannot differentiate an update of {} whose range has no limit",
                forward.target.buffer);
      adjoint.code = {declare(table->buffer, {}), statement(forward.ranges, table->element, seed)};
      append(adjoint.code, std::exchange(clearing, {}));
      seed = draft_.read(table->element);
    }
    Slopes slopes = slopes_of(forward, seed, setting_, facts, draft_);
    Block reading{statement(forward.ranges, slope, seed)};
    append(reading, slopes.preparation);
    for (Contribution& contribution : slopes.contributions) {
      contribution.element = slope_of(contribution.element);
      reading.push_back(statement(ranges_in(contribution.around), contribution.element,
                                  under_guards(contribution.around, contribution.value)));
    }
    adjoint.reads = uses_in(reading);
    std::erase_if(adjoint.reads, [](const Use& use) { return use.writes; });
    append(adjoint.code, slopes.preparation);
    append(adjoint.code, accumulations(slopes.contributions, facts, draft_));
    append(adjoint.code, clearing);
    return adjoint;
  }

  const SlopeBuffers& slopes_;
  ChainSetting setting_;
  Draft& draft_;
  Adjoints adjoints_;
};

}  // namespace

Adjoints adjoints_of(const Block& body, const SlopeBuffers& slopes, const Facts& facts,
                     Draft& draft) {
  Names active;
  for (const auto& [name, buffer] : slopes) {
    active.insert(name);
  }
  AdjointWriter writer(slopes, {active, Norms(body, active)}, draft);
  writer.add(body, facts);
  return writer.take();
}

}  // namespace dojo::grad

#include "tune/cost/instructions.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dojo::cost {
namespace {

constexpr double kForwardedStore = 6;
/// Lowering reads strides up to this one as whole vectors, and shuffles them.
constexpr double kShuffledStride = 4;
/// In integer instructions.
constexpr double kIndexDivision = 4;

bool is_product(const Expr& term) { return as_op(term, Op::Mul) || as_op(term, Op::Pow); }

/// As so many of the simplest vector instructions.
double weight_of(Op op) {
  switch (op) {
    case Op::Max:
    case Op::Min: return 2;
    case Op::Div:
    case Op::Sqrt: return 8;
    case Op::FloorDiv:
    case Op::Mod: return 20;
    case Op::Exp: return 13;
    case Op::Expm1:
    case Op::Log:
    case Op::Log1p: return 20;
    case Op::Tanh:
    case Op::Erf:
    case Op::Sin:
    case Op::Cos: return 26;
    case Op::Atan2:
    case Op::Pow: return 50;
    default: return 1;
  }
}

class Translator {
 public:
  Translator(const Region& region, const std::vector<Reference>& references, const Outline& outline,
             const Target& target)
      : region_(region),
        references_(references),
        outline_(outline),
        target_(target),
        vector_(region.vector_depth()) {
    if (vector_) lanes_ = loop_at(*vector_);
    for (std::size_t depth = 0; depth < region.loops.size(); ++depth) {
      if (region.loops[depth]->loop->marks.interleave > 1) interleaved_ |= loop_at(depth);
    }
  }

  Body translate() {
    for (const Stmt& stmt : *region_.block) {
      if (const auto* assign = stmt.as<Assign>()) {
        add(*assign);
      } else if (const auto* branch = stmt.as<If>()) {
        body_.instructions.push_back({.varies = add(branch->condition), .control = 2});
      }
    }
    for (const Reference& reference : references_) {
      add(reference);
    }
    return std::move(body_);
  }

 private:
  /// What is declared inside a loop has a copy for each of its iterations in step.
  LoopSet owners_of(const std::string& buffer) const {
    return loop_at(outline_.home_of(buffer).loops.size()) - 1;
  }

  LoopSet varying(const Index& index) const {
    LoopSet loops = 0;
    for (std::size_t depth = 0; depth < region_.loops.size(); ++depth) {
      if (depends_on(index, region_.loops[depth]->loop->range.name)) loops |= loop_at(depth);
    }
    return loops;
  }

  LoopSet varying(const Access& access) const {
    LoopSet loops = owners_of(access.buffer);
    for (const Index& subscript : access.subscripts) {
      loops |= varying(subscript);
    }
    return loops;
  }

  LoopSet add(const Expr& expr) {
    if (const auto found = computed_.find(expr); found != computed_.end()) return found->second;
    Instructions own;
    if (const auto* read = expr.as<Load>()) {
      own.varies = varying(read->access);
      if (read->stored != expr.type()) own.arithmetic = 1;
    } else if (const auto* value = expr.as<IndexValue>()) {
      own.varies = varying(value->index);
      own.arithmetic = 1;
    } else if (const auto* conversion = expr.as<Cast>()) {
      own.varies = add(conversion->operand);
      own.arithmetic = 1;
    } else if (const auto* apply = expr.as<Apply>()) {
      for (const Expr& operand : apply->operands) {
        own.varies |= add(operand);
      }
      own.arithmetic = arithmetic_of(*apply);
    }
    if (is_on_indices_alone(expr, own.varies)) own.control = std::exchange(own.arithmetic, 0);
    body_.instructions.push_back(own);
    return computed_[expr] = own.varies;
  }

  bool is_on_indices_alone(const Expr& expr, LoopSet varies) const {
    return (varies & lanes_) == 0 && (expr.type() == Type::Bool || expr.type() == Type::I64);
  }

  double arithmetic_of(const Apply& apply) {
    const bool adds = apply.op == Op::Add || apply.op == Op::Sub;
    if (adds && target_.has_fma && std::ranges::any_of(apply.operands, is_product)) return 0;
    if (apply.op == Op::Pow && apply.operands[1].as<Constant>()) return 1;
    if (is_branched_around(apply)) return 0;
    return weight_of(apply.op);
  }

  bool is_branched_around(const Apply& apply) {
    return apply.op == Op::Select && (add(apply.operands[0]) & lanes_) == 0 &&
           buffers_read(apply.operands[0]).empty();
  }

  void add(const Assign& assign) {
    const LoopSet value = add(assign.value);
    const LoopSet target = varying(assign.target);
    if (assign.accumulate) {
      const Apply* choice = as_op(assign.value, Op::Select);
      const Expr& term = choice && is_branched_around(*choice) ? choice->operands[1] : assign.value;
      const Apply joining{combiner(*assign.accumulate), {term, term}};
      body_.instructions.push_back({value | target, arithmetic_of(joining)});
    }
    const bool is_local = outline_.home_of(assign.target.buffer).loops == region_.loops;
    if (!is_local) add_chain(assign, target);
  }

  void add_chain(const Assign& assign, LoopSet target) {
    const std::size_t depth = region_.loops.size();
    const bool stays = (target & loop_at(depth - 1)) == 0;
    const bool reads_itself = buffers_read(assign.value).contains(assign.target.buffer);
    if (stays ? !assign.accumulate && !reads_itself : !reads_earlier_step(assign)) return;
    std::size_t outer = depth - 1;
    while (outer > 0 && (target & loop_at(outer - 1)) == 0) {
      --outer;
    }
    Chain& chain = body_.chains[assign.target.buffer];
    chain.varies = target | lanes_;
    chain.queued = interleaved_ & ~target;
    chain.in_register = assign.target.subscripts.empty();
    chain.is_joined = (lanes_ & ~target) != 0;
    chain.length = region_.all_steps / region_.loops[outer]->entries;
    chain.latency += is_integer(assign.value.type()) ? 1 : target_.costs.float_latency;
    if (!assign.accumulate) chain.latency += target_.costs.float_latency;
    if (!chain.in_register && (!stays || vector_)) chain.latency += kForwardedStore;
  }

  /// A recurrence along the innermost loop, as in `y[i] = y[i - 1] + x[i]`.
  bool reads_earlier_step(const Assign& assign) const {
    const auto store = std::ranges::find_if(
        references_, [&](const Reference& other) { return *other.access == assign.target; });
    if (store == references_.end()) return false;
    return std::ranges::any_of(references_, [&](const Reference& read) {
      if (read.buffer != store->buffer || read.touch != Touch::Read) return false;
      const auto behind = (store->offset - read.offset).as_constant();
      return behind && *behind != 0 &&
             static_cast<double>(*behind) == store->strides.back().elements;
    });
  }

  void add(const Reference& reference) {
    Instructions own{.varies = varying(*reference.access)};
    const bool is_read = reference.touch == Touch::Read;
    double& moves = is_read || reference.touch == Touch::Prefetch ? own.loads : own.stores;
    moves = 1;
    if (reference.access->checked) own.control += 2;
    if (!reference.strides.empty() && !reference.strides.back().is_regular) {
      own.control += kIndexDivision;
    }
    if (vector_ && (own.varies & lanes_) == 0) {
      if (is_read) moves = target_.costs.broadcast;
    } else if (vector_ && reference.touch != Touch::Prefetch) {
      spread_over_lanes(reference, own, moves);
    }
    if (is_read && (interleaved_ & ~own.varies) != 0) body_.shared_loads.push_back(own.varies);
    body_.instructions.push_back(own);
  }

  void spread_over_lanes(const Reference& reference, Instructions& own, double& moves) const {
    const Stride& stride = reference.strides[*vector_];
    const Region& loop = *region_.loops[*vector_];
    const double lanes = std::min<double>(loop.lanes, loop.group());
    const double distance = std::abs(stride.elements);
    const bool is_read = reference.touch == Touch::Read;
    if (!stride.is_regular) {
      moves = lanes * (is_read ? target_.costs.gathered_lane : 2);
    } else if (distance <= 1) {
      if (stride.elements < 0) own.arithmetic = 1;
    } else if (is_read && distance <= kShuffledStride) {
      moves = distance;
      own.arithmetic = distance;
    } else if (const double columns = neighbouring_columns(reference); columns * 4 >= loop.lanes) {
      moves = std::ceil(columns / loop.lanes) * lanes / columns;
      own.arithmetic = target_.costs.transposed_vector * target_.operations_per_cycle * moves;
    } else {
      moves = lanes * (is_read ? target_.costs.strided_lane : 1);
      own.arithmetic = lanes;
    }
  }

  /// Where interleaved copies take neighbouring columns, lowering moves rows and transposes them.
  double neighbouring_columns(const Reference& reference) const {
    for (std::size_t depth = 0; depth < region_.loops.size(); ++depth) {
      const Region& loop = *region_.loops[depth];
      if (loop.loop->marks.interleave > 1 && reference.strides[depth].elements == 1) {
        return loop.group();
      }
    }
    return 0;
  }

  const Region& region_;
  const std::vector<Reference>& references_;
  const Outline& outline_;
  const Target& target_;
  std::optional<std::size_t> vector_;
  LoopSet lanes_ = 0;
  LoopSet interleaved_ = 0;
  std::map<Expr, LoopSet> computed_;
  Body body_;
};

}  // namespace

Body body_of(const Region& region, const std::vector<Reference>& references, const Outline& outline,
             const Target& target) {
  return Translator(region, references, outline, target).translate();
}

}  // namespace dojo::cost

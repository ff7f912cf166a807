#include "backend/lower/memory.h"

#include <algorithm>

#include "backend/lower/gpu/storage.h"
#include "backend/lower/values.h"

namespace dojo::lowering {
namespace {

using code::Primitive;
using code::Value;

constexpr std::int64_t kLargestOnStack = std::int64_t{8} << 10;
constexpr std::int64_t kLargestOnGpuStack = 512;
constexpr std::int64_t kMostStack = std::int64_t{32} << 10;

const std::string& variable_of(const Storage& storage, const Scope& scope) {
  return storage.variables[storage.per_lane ? static_cast<std::size_t>(scope.register_number) : 0];
}

/// The part of an offset that differs from lane to lane, in as narrow a type as it came in.
Value scattered_offsets(const Index& varying, const Scope& scope) {
  const Atom* atom = varying.as_atom();
  if (atom && (*atom)->kind == AtomKind::Data && (*atom)->data->type() == Type::I32) {
    return spread(*(*atom)->data, scope);
  }
  return index_lanes(varying, scope);
}

Value load_from(const Place& place, code::ValueType type, const Value& mask) {
  if (type.lanes == 1) return code::call(Primitive::Load, type, {place.pointer()});
  if (place.offsets)
    return code::call(Primitive::Gather, type, {place.pointer(), place.offsets, mask});
  if (place.stride == 1) return code::call(Primitive::Load, type, {place.pointer(), mask});
  return code::call(Primitive::LoadStrided, type,
                    {place.pointer(), code::index(place.stride), mask});
}

/// Lanes that read `x[(i + c) % n]` are neighbours in memory, except where the index wraps.
Value whole_unless_wrapping(const Access& access, const Value& gathered, const Scope& scope) {
  const Index offset = offset_of(access, scope);
  for (const Term& term : offset.terms()) {
    const Index part(term);
    const Atom* remainder = part.as_atom();
    if (!remainder || (*remainder)->kind != AtomKind::Remainder || scope.varies(offset - part))
      continue;
    const Index& period = (*remainder)->operands[1];
    const auto ramp = as_ramp((*remainder)->operands[0], scope);
    if (!ramp || ramp->stride != 1 || scope.varies(period)) continue;

    const Index length = resolve(period, scope);
    const Index first =
        Index::variable(scope.frame->let("at", code::index(floor_mod(ramp->first, length))));
    const Type stored = scope.context().storage.at(access.buffer).type;
    const Place place{{access.buffer, stored, resolve(offset - part, scope) + first}, 1};
    const Value fits =
        code::compute(Op::LessEqual, {code::index(first + scope.lanes()), code::index(length)});
    const std::string result = scope.frame->let("t", code::zero(gathered->type), true);
    const code::Statement whole{code::Set{result, load_from(place, gathered->type, scope.mask())}};
    scope.frame->add({code::Branch{fits, {whole}, {{code::Set{result, gathered}}}}});
    return code::variable(result, gathered->type);
  }
  return gathered;
}

void set_variable(const Storage& storage, Value value, const Scope& scope) {
  const std::string& name = variable_of(storage, scope);
  value = code::convert(storage.type, value);
  if (const Value mask = storage.accumulates ? scope.mask() : scope.guard) {
    value = code::compute(Op::Select, {mask, value, code::variable(name, value->type)});
  }
  scope.frame->add({code::Set{name, value}});
}

code::Statement store_to(const Place& place, const Value& value, bool stream, const Scope& scope) {
  const Value mask = scope.mask();
  if (value->type.lanes == 1) return code::effect(Primitive::Store, {place.pointer(), value});
  if (place.offsets) {
    return code::effect(Primitive::Scatter, {place.pointer(), place.offsets, value, mask});
  }
  if (place.stride != 1) {
    return code::effect(Primitive::StoreStrided,
                        {place.pointer(), code::index(place.stride), value, mask});
  }
  const bool streams = stream && !mask && scope.context().streams;
  return code::effect(streams ? Primitive::Stream : Primitive::Store,
                      {place.pointer(), value, mask});
}

std::optional<std::int64_t> small_count(const std::vector<Index>& shape) {
  std::int64_t count = 1;
  for (const Index& dimension : shape) {
    const auto length = dimension.as_constant();
    if (!length || *length > kLargestOnStack || count > kLargestOnStack) return std::nullopt;
    count *= std::max<std::int64_t>(*length, 1);
  }
  return count;
}

/// Nothing unless it is a number.
std::optional<double> elements_of(const code::Region& region) {
  double count = 1;
  for (const Index& length : region.shape) {
    if (!length.as_constant()) return std::nullopt;
    count *= static_cast<double>(std::max<std::int64_t>(*length.as_constant(), 0));
  }
  return count;
}

/// Takes the idle region that fits best. One of a fixed size may grow, or be up to twice too large.
int claim_region(Context& context, const code::Region& wanted) {
  const std::optional<double> needed = elements_of(wanted);
  std::map<double, int> by_misfit;
  for (const int idle : context.idle_regions) {
    const code::Region& region = context.workspace[static_cast<std::size_t>(idle)];
    if (region.type != wanted.type || region.per_thread != wanted.per_thread) continue;
    const std::optional<double> room = elements_of(region);
    if (region.shape == wanted.shape) by_misfit.emplace(0, idle);
    if (needed && room && *room <= 2 * *needed) by_misfit.emplace(std::abs(*room - *needed), idle);
  }
  if (by_misfit.empty()) {
    context.workspace.push_back(wanted);
    return static_cast<int>(context.workspace.size()) - 1;
  }
  const int best = context.idle_regions.extract(by_misfit.begin()->second).value();
  code::Region& region = context.workspace[static_cast<std::size_t>(best)];
  if (needed > elements_of(region)) region = wanted;
  return best;
}

}  // namespace

Value Place::pointer(const Index& further) const {
  code::Address moved = address;
  moved.offset = moved.offset + further;
  return code::make({compute_type(address.stored)}, moved);
}

Index offset_of(const Access& access, const Scope& scope) {
  const Storage& storage = scope.context().storage.at(access.buffer);
  Index offset = storage.base + flat_offset(access.subscripts, storage.shape);
  if (!storage.per_lane) return offset;
  const Group& group = *scope.group;
  return (offset * group.width) + Index::variable(group.index) - Index::variable(group.first);
}

Place place_of(const Access& access, const Scope& scope) {
  const Type stored = scope.context().storage.at(access.buffer).type;
  const Index offset = offset_of(access, scope);
  if (const auto ramp = as_ramp(offset, scope)) {
    return {{access.buffer, stored, ramp->first}, ramp->stride};
  }
  Index varying;
  for (const Term& term : offset.terms()) {
    if (scope.varies(Index(term))) varying = varying + Index(term);
  }
  const Index base = resolve(offset - varying, scope);
  return {{access.buffer, stored, base}, 0, scattered_offsets(varying, scope)};
}

bool varies(const Access& access, const Scope& scope) {
  return scope.varies(load(access, Type::F32));
}

Expr in_bounds(const Access& access, const Scope& scope) {
  const Buffer& buffer = scope.context().buffers.at(access.buffer);
  std::optional<Expr> all;
  for (std::size_t dimension = 0; dimension < buffer.shape.size(); ++dimension) {
    const Expr subscript = index_value(access.subscripts[dimension]);
    for (const Expr& test :
         {operate(Op::GreaterEqual, {subscript, index_value(0)}),
          operate(Op::Less, {subscript, index_value(buffer.shape[dimension])})}) {
      if (scope.facts->proves(test)) continue;
      all = all ? operate(Op::And, {*all, test}) : test;
    }
  }
  return all.value_or(integer_constant(1, Type::Bool));
}

void report_bad_subscripts(const Access& access, const Scope& scope) {
  const Expr is_bad = operate(Op::Not, {in_bounds(access, scope)});
  const bool by_lane = scope.guard || scope.varies(is_bad);
  const Value bad =
      by_lane ? code::within(scope.mask(), spread(is_bad, scope)) : value(is_bad, scope);
  scope.frame->add(
      {code::Branch{code::any_lane(bad), {{code::ReportBadSubscript{access.buffer}}}}});
}

Value load_value(const Expr& read, const Scope& scope) {
  const auto& [access, stored] = *read.as<Load>();
  const Storage& storage = scope.context().storage.at(access.buffer);
  const code::ValueType type{read.type(), scope.varies(read) ? scope.lanes() : 1};
  if (!storage.variables.empty()) return code::variable(variable_of(storage, scope), type);
  if (!access.checked) {
    const Value direct = load_from(place_of(access, scope), type, scope.mask());
    return type.lanes == 1 ? direct : whole_unless_wrapping(access, direct, scope);
  }

  report_bad_subscripts(access, scope);
  const Expr trusted = load({access.buffer, access.subscripts}, stored);
  const Expr nothing = integer_constant(0, read.type());
  return value(operate(Op::Select, {in_bounds(access, scope), trusted, nothing}), scope);
}

void store_value(const Access& target, const Value& value, bool stream, const Scope& scope) {
  const Storage& storage = scope.context().storage.at(target.buffer);
  if (storage.variables.empty()) {
    scope.frame->add(store_to(place_of(target, scope), value, stream, scope));
  } else {
    set_variable(storage, value, scope);
  }
  scope.frame->forget({target.buffer});
}

std::vector<Index> steady_shape(const Buffer& buffer, const Facts& facts) {
  std::vector<Index> shape;
  for (const Index& dimension : buffer.shape) {
    const auto bound = facts.upper_bound(dimension, facts.range_names());
    if (!bound) fail("the sizes set no limit to how large {} is", buffer.name);
    shape.push_back(*bound);
  }
  return shape;
}

int allocate_for_all_kernels(const Buffer& buffer, const Scope& scope) {
  Context& context = scope.context();
  const std::vector<Index> shape = steady_shape(buffer, *scope.facts);
  context.buffers[buffer.name] = buffer;
  context.storage[buffer.name] = {buffer.type, {}, shape};
  const int region = claim_region(context, {buffer.type, shape});
  scope.frame->add({code::Allocate{buffer.name, buffer.type, region}});
  return region;
}

LastUses::LastUses(const Block& block) {
  for (std::ptrdiff_t position = 0; position < std::ssize(block); ++position) {
    const auto* declaration = block[position].as<Declare>();
    if (declaration && !declaration->buffer.shape.empty())
      positions_[declaration->buffer.name] = position;
    if (declaration || positions_.empty()) continue;
    for (const std::string& name : buffers_mentioned({block[position]})) {
      if (positions_.contains(name)) positions_[name] = position;
    }
  }
}

Allocation::Allocation(const Buffer& buffer, bool per_thread, const Scope& scope)
    : context_(scope.context()), name_(buffer.name) {
  context_.buffers[buffer.name] = buffer;
  Storage& storage = context_.storage[buffer.name] = {buffer.type};
  storage.per_lane = scope.group != nullptr;
  if (buffer.shape.empty()) {
    const Value initial = code::zero({compute_type(buffer.type), scope.lanes()});
    for (int number = 0; number < (scope.group ? scope.group->registers() : 1); ++number) {
      storage.variables.push_back(scope.frame->let(buffer.name, initial, true));
    }
    return;
  }

  std::vector<Index> shape = storage.shape = steady_shape(buffer, *scope.facts);
  if (scope.group) shape.emplace_back(scope.group->width);
  code::Allocate allocate{buffer.name, buffer.type};
  const auto count = small_count(shape);
  const std::int64_t bytes = count.value_or(0) * byte_size(buffer.type);
  const std::int64_t largest = context_.kernel ? kLargestOnGpuStack : kLargestOnStack;
  if (count && bytes <= largest && context_.stack_bytes + bytes <= kMostStack) {
    storage.space = Space::Private;
    allocate.stack_elements = *count;
    stack_bytes_ = bytes;
    context_.stack_bytes += bytes;
  } else if (context_.kernel) {
    context_.kernel->allocate(buffer, 1, *scope.facts);
    return;
  } else {
    allocate.region = region_ = claim_region(context_, {buffer.type, shape, per_thread});
  }
  scope.frame->add({allocate});
}

Allocation::~Allocation() {
  context_.stack_bytes -= stack_bytes_;
  if (region_) context_.idle_regions.insert(*region_);
}

}  // namespace dojo::lowering

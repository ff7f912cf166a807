#include "core/graph/graph.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/analysis/found_sizes.h"
#include "core/graph/constants.h"
#include "core/graph/simplify.h"
#include "core/ir/print.h"
#include "support/half.h"

namespace dojo::graph {
namespace {

constexpr std::size_t kMostDimensions = 16;
/// No machine has this much memory, and sums of such sizes still fit 64 bits.
constexpr double kAbsurdBytes = 0x1p48;
/// What the interpreter does in a few milliseconds.
constexpr double kTrivialWork = 20'000;

bool is_open(const std::string& variable) { return !variable.starts_with('%'); }

bool uses_sizes(const Node& node) {
  if (!fixed_shape(node.buffer.shape)) return true;
  bool found = false;
  const auto look = [&](const auto& part) {
    found = found || std::ranges::any_of(variables_of(part), is_open);
  };
  if (const auto* formula = node.as<Formula>()) look(formula->value);
  if (const auto* procedure = node.as<Procedure>()) {
    for (const Stmt& stmt : procedure->body) {
      for_each_part(stmt, look, look);
    }
  }
  return found;
}

/// Whether a value only picks among numbers that the float type holds.
bool is_exact_in(Type type, const Expr& value) {
  if (const auto* load = value.as<Load>()) return load->stored == type;
  if (const auto* constant = value.as<Constant>())
    return std::isnan(constant->real) || round_to_type(constant->real, type) == constant->real;
  const Apply* choice = as_op(value, Op::Select);
  return choice && is_exact_in(type, choice->operands[1]) && is_exact_in(type, choice->operands[2]);
}

Buffer seen_as(Type type, Buffer tensor) {
  tensor.type = type;
  return tensor;
}

}  // namespace

Expr table_of(const std::vector<Expr>& elements, const Indices& shape) {
  const Index position = flat_offset(indices_of(axes_of(shape)), shape);
  Expr table = elements.back();
  for (std::int64_t earlier = std::ssize(elements) - 2; earlier >= 0; --earlier) {
    if (elements[earlier] == table) continue;
    table = choose(same(position, earlier), elements[earlier], table);
  }
  return table;
}

Index axis(std::size_t number) { return Index::variable(fmt::format("%i{}", number)); }

std::vector<Range> axes_of(const Indices& shape) {
  std::vector<Range> ranges;
  for (const Index& extent : shape) {
    ranges.push_back({*axis(ranges.size()).as_variable(), 0, extent});
  }
  return ranges;
}

Expr value_at(const Node& node, const Indices& subscripts) {
  Substitution places;
  for (std::size_t number = 0; number < subscripts.size(); ++number) {
    places[*axis(number).as_variable()] = subscripts[number];
  }
  const Expr value = substitute(node.as<Formula>()->value, places);
  const Type type = node.buffer.type;
  const bool is_rounded = (value.as<Load>() && value.as<Load>()->stored == type) ||
                          (value.as<Cast>() && value.as<Cast>()->to == type);
  return is_rounded ? value : cast(type, value);
}

Names sources_of(const Node& node) {
  if (const auto* formula = node.as<Formula>()) return buffers_read(formula->value);
  if (const auto* view = node.as<View>()) return {view->base};
  if (const auto* invoked = node.as<Invoked>()) {
    Names given(invoked->invocation->given.begin(), invoked->invocation->given.end());
    given.erase("");
    return given;
  }
  const auto* procedure = node.as<Procedure>();
  if (!procedure) return {};
  Names sources = buffers_read(procedure->body);
  sources.erase(node.buffer.name);
  for (const std::string& temporary : buffers_declared(procedure->body)) {
    sources.erase(temporary);
  }
  if (!procedure->start.empty()) sources.insert(procedure->start);
  return sources;
}

std::optional<std::vector<std::int64_t>> fixed_shape(const Indices& shape) {
  std::vector<std::int64_t> extents;
  for (const Index& extent : shape) {
    if (!extent.as_constant()) return std::nullopt;
    extents.push_back(*extent.as_constant());
  }
  return extents;
}

Index Graph::add_size(const std::string& name) {
  if (std::ranges::count(sizes_, name) == 0) sizes_.push_back(name);
  facts_ = facts_.given_nonnegative(Index::variable(name));
  return Index::variable(name);
}

Index Graph::implicit_size(const std::string& name) {
  return implicit_sizes.contains(name) ? Index(implicit_sizes.at(name)) : add_size(name);
}

Index Graph::add_found_size(const Index& bound) {
  const FoundSize size{fmt::format("size {} of {}", names_++, layer),
                       largest_extent(bound, found_sizes_)};
  found_sizes_.push_back(size);
  const Index value = Index::variable(size.name);
  facts_ = facts_.given_nonnegative(value);
  return value;
}

void Graph::require(const Expr& condition) {
  const Expr simpler = simplify(*this, condition, facts_);
  if (is_constant(simpler, 1) || std::ranges::count(requirements_, simpler) > 0) return;
  if (is_constant(simpler, 0)) fail("it needs {}, which cannot hold", to_text(condition));
  requirements_.push_back(simpler);
  facts_ = facts_.given(simpler);
}

void Graph::require_one_of(const std::vector<Expr>& cases) {
  const Facts known = facts_;
  Expr condition = truth(false);
  for (const Expr& each : cases) {
    condition = either(condition, each);
  }
  require(condition);
  facts_ = known;
}

Graph Graph::inner() const {
  Graph graph;
  graph.strict = strict;
  graph.folds_constants = folds_constants;
  graph.run_compiled = run_compiled;
  graph.layer = layer;
  graph.is_inner = true;
  graph.implicit_sizes = implicit_sizes;
  graph.sizes_ = sizes_;
  graph.found_sizes_ = found_sizes_;
  graph.facts_ = facts_;
  graph.names_ = names_;
  graph.trip = trip;
  if (trip) graph.borrow(*this, trip->name);
  return graph;
}

void Graph::borrow(const Graph& outer, const std::string& tensor) {
  if (nodes_.contains(tensor)) return;
  const Node& original = outer.node(tensor);
  const auto is_shape = [&](const std::string& name) {
    const Node& part = outer.node(name);
    const bool is_small =
        product_of(part.buffer.shape).as_constant().value_or(INT64_MAX) <= kMostListed;
    return part.is_constant || (is_small && (part.as<Formula>() || part.as<View>()));
  };
  if (is_shape(tensor)) {
    const std::vector<std::string> parts = outer.needed_by({tensor});
    if (std::ranges::all_of(parts, is_shape)) {
      for (const std::string& part : parts) {
        nodes_.emplace(part, outer.node(part));
      }
      return;
    }
  }
  nodes_.emplace(tensor, Node{original.buffer, Given{}, original.layer, false, original.serial});
  inputs.push_back({tensor, tensor});
}

void Graph::continue_after(const Graph& inner) {
  names_ = std::max(names_, inner.names_);
  for (const std::string& size : inner.sizes_) {
    add_size(size);
  }
}

std::string Graph::new_name() { return fmt::format("%{}", names_++); }

void Graph::start_layer(const std::string& name) {
  layer = name;
  ranges_ = 0;
}

std::vector<Range> Graph::new_ranges(const Indices& extents) {
  std::vector<Range> ranges;
  for (const Index& extent : extents) {
    ranges.push_back({fmt::format("%k{}", ranges_++), 0, extent});
  }
  return ranges;
}

Indices Graph::checked_shape(Type type, const Indices& shape) {
  if (shape.size() > kMostDimensions) {
    fail("a tensor has {} dimensions, and the limit is {}", shape.size(), kMostDimensions);
  }
  Indices simpler;
  double bytes = byte_size(type);
  for (const Index& extent : shape) {
    simpler.push_back(facts_.simplify(extent));
    const std::optional<std::int64_t> fixed = simpler.back().as_constant();
    if (fixed && *fixed < 0) fail("the shape {} has a negative dimension", shape_text(shape));
    if (!fixed) require(not_above(0, simpler.back()));
    bytes *= static_cast<double>(std::max<std::int64_t>(fixed.value_or(1), 1));
  }
  if (bytes > kAbsurdBytes) fail("a tensor of shape {} would fit no memory", shape_text(shape));
  return simpler;
}

Node& Graph::add(Type type, const Indices& shape) {
  const Buffer buffer{new_name(), type, checked_shape(type, shape)};
  return nodes_.emplace(buffer.name, Node{buffer, Given{}, layer, false, names_}).first->second;
}

Buffer Graph::add_given(Type type, const Indices& shape) { return add(type, shape).buffer; }

Buffer Graph::add_stored(const Array& data, bool is_opaque) {
  Node& node = add(data.type(), {data.shape().begin(), data.shape().end()});
  node.definition = Stored{data, is_opaque};
  node.is_constant = true;
  return node.buffer;
}

Buffer Graph::define(Type type, const Indices& wanted_shape, const ElementRule& rule) {
  const Indices shape = checked_shape(type, wanted_shape);
  const std::vector<Range> axes = axes_of(shape);
  Expr value = cast(compute_type(type), rule(indices_of(axes)));
  const bool is_empty = std::ranges::count(shape, Index(0)) > 0;
  value = is_empty ? number(0, type) : simplify(*this, value, facts_.inside(axes));
  const bool stays_wide = is_float(type) && !is_exact_in(type, value);
  return seen_as(type, add_formula(stays_wide ? compute_type(type) : type, shape, value));
}

Buffer Graph::rounded(const Buffer& tensor) {
  const Node& wide = node(tensor.name);
  if (wide.buffer.type == tensor.type) return tensor;
  // A concatenation must stay one, if it is to be a cache that grows in place.
  const auto* formula = wide.as<Formula>();
  if (formula && !has_reduction(formula->value))
    return add_formula(tensor.type, tensor.shape, formula->value);
  const std::vector<Range> axes = axes_of(tensor.shape);
  return add_formula(tensor.type, tensor.shape,
                     simplify(*this, read(tensor, indices_of(axes)), facts_.inside(axes)));
}

Buffer Graph::add_formula(Type type, const Indices& shape, const Expr& value) {
  if (const auto known = formulas_.find({type, shape, value}); known != formulas_.end()) {
    return node(known->second).buffer;
  }
  Node& added = add(type, shape);
  added.definition = Formula{value};
  formulas_[{type, shape, value}] = added.buffer.name;
  note_constancy(added);
  if (std::ranges::count(shape, Index(0)) == 0) evaluate_if_small(added);
  return added.buffer;
}

/// Shapes are computed in small tensors, and later operators need their elements at once.
void Graph::evaluate_if_small(Node& small) {
  const std::optional<std::int64_t> count = product_of(small.buffer.shape).as_constant();
  if (!count || *count > kMostListed) return;
  const Expr value = small.as<Formula>()->value;
  const Names sources = buffers_read(value);
  const auto is_plain_data = [&](const std::string& source) {
    const auto* stored = node(storage_of(source)).as<Stored>();
    return stored != nullptr && !stored->is_opaque;
  };
  if (!std::ranges::all_of(sources, is_plain_data)) return;
  if (!small.is_constant) {
    if (sources.empty() || has_reduction(value)) return;
    small.definition = Formula{table_of(elements_of(*this, small.buffer), small.buffer.shape)};
  } else if (work_of(small) <= kTrivialWork) {
    materialise(*this, small.buffer.name);
  }
}

Buffer Graph::add_procedure(Type type, const Indices& shape,
                            const std::function<Procedure(const Buffer&)>& write) {
  Node& added = add(type, shape);
  Procedure procedure = write(added.buffer);
  // An argument can be updated in place only in its own type.
  const bool updates_argument = !procedure.start.empty() && node(procedure.start).as<Given>();
  if (is_float(type) && !updates_argument) added.buffer.type = compute_type(type);
  procedure.body = simplify(*this, procedure.body, facts_);
  added.definition = std::move(procedure);
  note_constancy(added);
  return seen_as(type, added.buffer);
}

Buffer Graph::reshape(const Buffer& tensor, const Indices& shape) {
  const Node& base = node(storage_of(tensor.name));
  if (base.buffer.shape == shape) return seen_as(tensor.type, base.buffer);
  const auto* stored = base.as<Stored>();
  if (const auto extents = fixed_shape(checked_shape(tensor.type, shape)); stored && extents) {
    const Buffer reshaped = add_stored(stored->data.reshaped(*extents), stored->is_opaque);
    node(reshaped.name).label = base.label;
    return seen_as(tensor.type, reshaped);
  }
  Node& view = add(base.buffer.type, shape);
  view.definition = View{base.buffer.name};
  note_constancy(view);
  return seen_as(tensor.type, view.buffer);
}

Buffer Graph::copy_of(const Buffer& tensor) {
  Node& copy = add(tensor.type, tensor.shape);
  copy.layer = node(tensor.name).layer;
  redefine(copy.buffer.name, read(tensor, indices_of(axes_of(tensor.shape))));
  return copy.buffer;
}

void Graph::note_constancy(Node& defined) const {
  const auto is_constant = [&](const std::string& source) { return node(source).is_constant; };
  defined.is_constant = folds_constants && !uses_sizes(defined) &&
                        std::ranges::all_of(sources_of(defined), is_constant);
}

const Node* Graph::find(const std::string& name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? nullptr : &found->second;
}

const std::string& Graph::storage_of(const std::string& name) const {
  const Node& found = node(name);
  return found.as<View>() ? found.as<View>()->base : found.buffer.name;
}

void Graph::redefine(const std::string& name, const Expr& value) {
  Node& changed = node(name);
  const bool is_empty = std::ranges::count(changed.buffer.shape, Index(0)) > 0;
  const Facts inside = facts_.inside(axes_of(changed.buffer.shape));
  changed.definition =
      Formula{is_empty ? number(0, changed.buffer.type) : simplify(*this, value, inside)};
  // Passes change layouts and drop tensors, so what was defined before is no longer to be reused.
  formulas_.clear();
}

std::vector<std::string> Graph::live_tensors() const {
  std::vector<std::string> roots;
  // These go first, since a tensor may need a found size and read nothing that it came from.
  for (const Findings& found : findings) {
    roots.push_back(found.tensor);
  }
  for (const Port& output : outputs) {
    roots.push_back(output.tensor);
  }
  for (const Port& input : inputs) {
    if (!input.outcome.empty()) roots.push_back(input.outcome);
  }
  return needed_by(roots);
}

std::vector<std::string> Graph::needed_by(const std::vector<std::string>& roots) const {
  struct Visit {
    const Node* node;
    bool has_sources;
  };
  std::vector<Visit> stack;
  for (const std::string& root : roots | std::views::reverse) {
    stack.push_back({&node(root), false});
  }
  std::vector<std::string> order;
  Names seen;
  while (!stack.empty()) {
    const Visit visit = stack.back();
    stack.pop_back();
    if (visit.has_sources) order.push_back(visit.node->buffer.name);
    if (!seen.insert(visit.node->buffer.name).second) continue;
    stack.push_back({visit.node, true});
    std::map<std::size_t, const Node*, std::greater<>> latest_first;
    for (const std::string& source : sources_of(*visit.node)) {
      if (!seen.contains(source)) latest_first[node(source).serial] = &node(source);
    }
    for (const auto& [serial, source] : latest_first) {
      stack.push_back({source, false});
    }
  }
  return order;
}

Readers readers_in(const Graph& graph) {
  Readers readers;
  for (const std::string& name : graph.live_tensors()) {
    readers[name];
    for (const std::string& source : sources_of(graph.node(name))) {
      readers[source].insert(name);
    }
  }
  return readers;
}

Names pinned_tensors(const Graph& graph) {
  Names pinned = graph.kept;
  for (const Findings& found : graph.findings) {
    pinned.insert(found.tensor);
  }
  for (const Port& output : graph.outputs) {
    pinned.insert(output.tensor);
  }
  for (const Port& input : graph.inputs) {
    if (!input.outcome.empty()) pinned.insert(input.outcome);
  }
  for (const std::string& name : graph.live_tensors()) {
    if (!graph.node(name).as<Formula>()) pinned.merge(sources_of(graph.node(name)));
  }
  return pinned;
}

}  // namespace dojo::graph

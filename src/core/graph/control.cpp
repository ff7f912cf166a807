#include "core/graph/control.h"

#include <algorithm>

#include "core/graph/data_sizes.h"
#include "core/graph/simplify.h"
#include "core/graph/tensors.h"
#include "core/ir/implicit.h"

namespace dojo::graph {
namespace {

/// Exporters write a huge count for "no limit", and no room is set aside for so many rows.
constexpr std::int64_t kMostTripsWithRoom = 1 << 16;

Buffer vector_of(Graph& graph, const Exprs& elements) {
  const Indices shape{std::ssize(elements)};
  return graph.define(Type::I64, shape, [&](const Indices&) { return table_of(elements, shape); });
}

/// Collects the tensors that cross between a graph and its bodies.
class ControlBuilder {
 public:
  explicit ControlBuilder(Graph& graph) : graph_(graph) {}

  void read(const std::string& tensor) {
    call_.given.push_back(tensor);
    call_.left.emplace_back();
  }

  /// A tensor that the bodies write. Unless `start` is empty, it begins as a copy of that.
  Buffer write(Type type, const Indices& shape, const std::string& start = "") {
    Buffer tensor = graph_.add_given(type, shape);
    call_.given.push_back(start);
    call_.left.push_back(tensor.name);
    return tensor;
  }

  /// `written` has a tensor for each of the body's inputs that it updates, then for each output.
  void add_body(Graph body, const std::vector<Buffer>& written) {
    std::vector<std::string> tensors;
    auto next = written.begin();
    for (const Port& input : body.inputs) {
      if (input.outcome.empty()) read(input.tensor);
      tensors.push_back(input.outcome.empty() ? input.tensor : next++->name);
    }
    std::transform(next, written.end(), std::back_inserter(tensors), std::mem_fn(&Buffer::name));
    control_.bodies.push_back({std::move(body), tensors});
  }

  void finish(const Buffer& flag) {
    control_.flag = flag.name;
    control_.size = *graph_.add_found_size(1).as_variable();
    call_.control = std::make_shared<const Control>(std::move(control_));
    const auto call = std::make_shared<const Invocation>(std::move(call_));
    for (const std::string& tensor : call->left) {
      if (!tensor.empty()) graph_.node(tensor).definition = Invoked{call};
    }
  }

 private:
  Graph& graph_;
  Invocation call_;
  Control control_;
};

void require_alike(const Buffer& first, const Buffer& second, std::string_view what) {
  if (first.type == second.type && first.shape.size() == second.shape.size()) return;
  fail("{} as {}{} and as {}{}; if that depends on open sizes, fix those with --size", what,
       type_name(first.type), shape_text(first.shape), type_name(second.type),
       shape_text(second.shape));
}

struct Branch {
  Graph graph;
  std::vector<Buffer> outputs;
};

Branch define_branch(Graph& graph, const DefineBranch& define) {
  Branch branch{graph.inner()};
  for (const Buffer& output : define(branch.graph)) {
    branch.outputs.push_back(branch.graph.rounded(output));
  }
  graph.continue_after(branch.graph);
  return branch;
}

/// An extent in the first branch and in the second.
using ExtentPair = std::pair<Index, Index>;

std::vector<ExtentPair> differing_extents(const Branch& first, const Branch& second) {
  if (first.outputs.size() != second.outputs.size())
    fail("its branches have {} and {} outputs", first.outputs.size(), second.outputs.size());
  std::vector<ExtentPair> pairs;
  for (std::size_t output = 0; output < first.outputs.size(); ++output) {
    const Buffer& a = first.outputs[output];
    const Buffer& b = second.outputs[output];
    require_alike(a, b, fmt::format("its branches give output {}", output));
    for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
      const ExtentPair pair{a.shape[axis], b.shape[axis]};
      if (pair.first != pair.second && std::ranges::count(pairs, pair) == 0) pairs.push_back(pair);
    }
  }
  return pairs;
}

/// The branch's graph, whose first output holds its side of the extents, if there are any.
Graph with_ports(Branch branch, const std::vector<ExtentPair>& pairs, Index ExtentPair::* side) {
  Exprs extents;
  for (const ExtentPair& pair : pairs) {
    extents.push_back(index_value(pair.*side));
  }
  if (!extents.empty())
    branch.outputs.insert(branch.outputs.begin(), vector_of(branch.graph, extents));
  for (const Buffer& output : branch.outputs) {
    branch.graph.outputs.push_back({output.name, output.name});
  }
  return std::move(branch.graph);
}

class LoopBuilder {
 public:
  LoopBuilder(Graph& graph, const LoopDefinition& loop)
      : graph_(graph), loop_(loop), control_(graph) {
    for (const Buffer& tensor : loop.carried) {
      starts_.push_back(graph.rounded(tensor));
    }
  }

  std::vector<Buffer> build() {
    Trip trip = define_trip();
    while (finds_more_varying(trip)) {
      trip = define_trip();
    }
    if (loop_.known_most_trips && graph_.facts().proves_at_most(*loop_.known_most_trips, 0))
      return without_trips(trip);
    const bool runs_all =
        loop_.known_most_trips && is_always(graph_, loop_.starts) && is_always(body_, trip.goes_on);
    const Index room = trip.rows.empty() ? Index() : room_for_rows(runs_all);
    close_trip(trip, room);
    graph_.continue_after(body_);

    std::vector<Buffer> written = write_counters();
    const std::size_t first_result = written.size();
    const Buffer extents = written.back();
    for (std::size_t number = 0; number < starts_.size(); ++number) {
      const Indices shape = shape_of(graph_, number, extents);
      written.push_back(control_.write(starts_[number].type, shape, starts_[number].name));
    }
    for (const Buffer& row : trip.rows) {
      const Index trips = runs_all ? room : find_size(graph_, read(written.front()), room);
      written.push_back(control_.write(row.type, joined({trips}, row.shape)));
    }
    control_.add_body(std::move(body_), written);
    control_.finish(written[1]);
    return {written.begin() + static_cast<std::ptrdiff_t>(first_result), written.end()};
  }

 private:
  /// An axis of a carried tensor whose extent changes from trip to trip.
  struct Varying {
    std::size_t tensor = 0;
    std::size_t axis = 0;
    Index bound;
  };

  static bool is_always(const Graph& graph, const Expr& condition) {
    return is_constant(simplify(graph, condition, graph.facts()), 1);
  }

  /// Its body might not even compile, with nothing to read.
  std::vector<Buffer> without_trips(const Trip& trip) const {
    std::vector<Buffer> results = starts_;
    for (const Buffer& row : trip.rows) {
      results.push_back(graph_.define(row.type, joined({0}, largest_shape(body_, row.shape)),
                                      [&](const Indices&) { return number(0, row.type); }));
    }
    return results;
  }

  Buffer add_state(Type type, const Indices& shape) {
    Buffer tensor = body_.add_given(type, shape);
    body_.inputs.push_back({tensor.name, tensor.name});
    return tensor;
  }

  void update(const Buffer& state, const Buffer& outcome) {
    std::ranges::find(body_.inputs, state.name, &Port::tensor)->outcome =
        body_.rounded(outcome).name;
  }

  Indices shape_of(Graph& graph, std::size_t number, const Buffer& extents) const {
    Indices shape = starts_[number].shape;
    for (std::int64_t at = 0; at < std::ssize(varying_); ++at) {
      const auto& [tensor, axis, bound] = varying_[at];
      if (tensor == number) shape[axis] = find_size(graph, read(extents, {at}), bound);
    }
    return shape;
  }

  /// The state comes in this order: the trip's number, the flag, any extents, the carried tensors
  /// and the stacks.
  Trip define_trip() {
    body_ = graph_.inner();
    number_ = add_state(Type::I64, {});
    flag_ = add_state(Type::I64, {1});
    if (!varying_.empty()) extents_ = add_state(Type::I64, {std::ssize(varying_)});
    carried_.clear();
    for (const Buffer& start : starts_) {
      carried_.push_back(add_state(start.type, shape_of(body_, carried_.size(), extents_)));
    }
    const Expr around = body_.trip ? read(*body_.trip) : index_value(0);
    body_.trip = body_.define(Type::I64, {}, [&](const Indices&) {
      return binary(Op::ShiftLeft, around, 21) + read(number_);
    });
    Trip trip = loop_.trip(body_, number_, carried_);
    body_.start_layer(graph_.layer);
    return trip;
  }

  bool varies(std::size_t tensor, std::size_t axis) const {
    return std::ranges::any_of(
        varying_, [&](const Varying& each) { return each.tensor == tensor && each.axis == axis; });
  }

  bool finds_more_varying(const Trip& trip) {
    const std::size_t known = varying_.size();
    for (std::size_t tensor = 0; tensor < carried_.size(); ++tensor) {
      const Buffer& before = carried_[tensor];
      const Buffer& after = trip.carried.at(tensor);
      require_alike(before, after, fmt::format("it carries its value {}", tensor));
      for (std::size_t axis = 0; axis < before.shape.size(); ++axis) {
        const Index& start = starts_[tensor].shape[axis];
        if (varies(tensor, axis) || body_.facts().proves_equal(start, after.shape[axis])) continue;
        const Index first = largest_shape(graph_, {start}).front();
        varying_.push_back({tensor, axis, max(first, graph_.implicit_size(kMaxExtent))});
      }
    }
    return varying_.size() > known;
  }

  Index room_for_rows(bool runs_all) {
    const std::optional<Index>& most = loop_.known_most_trips;
    if (most && (runs_all || most->as_constant().value_or(0) <= kMostTripsWithRoom))
      return graph_.facts().simplify(max(*most, 0));
    Index room = body_.implicit_size(kMaxExtent);
    require_room(body_, read(number_) + 1, room);
    return room;
  }

  Buffer flag_for(Graph& graph, const Expr& goes_on, const Expr& number) const {
    const Expr has_more = loop_.most_trips ? less(number, read(*loop_.most_trips)) : truth(true);
    return vector_of(graph, {cast(Type::I64, both(goes_on, has_more))});
  }

  void close_trip(const Trip& trip, const Index& room) {
    if (loop_.most_trips) body_.borrow(graph_, loop_.most_trips->name);
    const Expr next = read(number_) + 1;
    update(number_, body_.define(Type::I64, {}, [&](const Indices&) { return next; }));
    update(flag_, flag_for(body_, trip.goes_on, next));
    Exprs extents;
    for (const auto& [tensor, axis, bound] : varying_) {
      require_room(body_, extents.emplace_back(index_value(trip.carried[tensor].shape[axis])),
                   bound);
    }
    if (!extents.empty()) update(extents_, vector_of(body_, extents));
    for (std::size_t tensor = 0; tensor < carried_.size(); ++tensor) {
      update(carried_[tensor], trip.carried[tensor]);
    }
    for (const Buffer& row : trip.rows) {
      add_stack(row, room);
    }
  }

  void add_stack(const Buffer& row, const Index& room) {
    if (largest_shape(graph_, row.shape) != largest_shape(body_, row.shape))
      fail("the shape of what it stacks may change from one trip to the next");
    const Buffer stack = add_state(row.type, joined({room}, row.shape));
    update(stack, body_.add_procedure(stack.type, stack.shape, [&](const Buffer& self) {
      const std::vector<Range> ranges = body_.new_ranges(row.shape);
      const Indices at = indices_of(ranges);
      const Access place = element(self, joined({to_index(read(number_))}, at));
      return Procedure{{set_all(ranges, place, read(row, at))}, stack.name, /*appends=*/true};
    }));
  }

  std::vector<Buffer> write_counters() {
    const Expr zero = index_value(0);
    std::vector<Buffer> starts{graph_.define(Type::I64, {}, [&](const Indices&) { return zero; }),
                               flag_for(graph_, loop_.starts, zero)};
    Exprs extents;
    for (const auto& [tensor, axis, bound] : varying_) {
      extents.push_back(index_value(starts_[tensor].shape[axis]));
    }
    if (!extents.empty()) starts.push_back(vector_of(graph_, extents));
    std::vector<Buffer> written;
    written.reserve(starts.size());
    for (const Buffer& start : starts) {
      written.push_back(control_.write(Type::I64, start.shape, start.name));
    }
    return written;
  }

  Graph& graph_;
  const LoopDefinition& loop_;
  ControlBuilder control_;
  std::vector<Buffer> starts_;
  std::vector<Varying> varying_;
  Graph body_;
  // The body's state.
  Buffer number_;
  Buffer flag_;
  Buffer extents_;
  std::vector<Buffer> carried_;
};

}  // namespace

std::vector<Buffer> add_branch(Graph& graph, const Expr& condition, const DefineBranch& then_branch,
                               const DefineBranch& else_branch) {
  Branch first = define_branch(graph, then_branch);
  Branch second = define_branch(graph, else_branch);
  const std::vector<ExtentPair> pairs = differing_extents(first, second);

  ControlBuilder control(graph);
  std::vector<Buffer> written;
  if (!pairs.empty()) written.push_back(control.write(Type::I64, {std::ssize(pairs)}));
  std::map<ExtentPair, Index> found;
  for (const auto& [a, b] : pairs) {
    const Index bound =
        max(largest_shape(first.graph, {a}).front(), largest_shape(second.graph, {b}).front());
    const Index size = find_size(graph, read(written.front(), {std::ssize(found)}), bound);
    found[{a, b}] = size;
  }
  std::vector<Buffer> outputs;
  for (const Buffer& output : first.outputs) {
    Indices shape = output.shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto size = found.find({shape[axis], second.outputs[outputs.size()].shape[axis]});
      if (size != found.end()) shape[axis] = size->second;
    }
    written.push_back(outputs.emplace_back(control.write(output.type, shape)));
  }

  const Buffer flag = vector_of(graph, {cast(Type::I64, condition)});
  control.read(flag.name);
  control.add_body(with_ports(std::move(first), pairs, &ExtentPair::first), written);
  control.add_body(with_ports(std::move(second), pairs, &ExtentPair::second), written);
  control.finish(flag);
  return outputs;
}

std::vector<Buffer> add_loop(Graph& graph, const LoopDefinition& loop) {
  return LoopBuilder(graph, loop).build();
}

}  // namespace dojo::graph

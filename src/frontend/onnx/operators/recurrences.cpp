// RNN, GRU and LSTM. The inputs' share of the gates is one product, ahead of the loop over time.
#include <algorithm>
#include <cctype>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

enum class Cell : std::uint8_t { Plain, Gru, Lstm };

/// The positions of the inputs.
enum Input : std::uint8_t {
  kSequence,
  kWeights,
  kRecurrent,
  kBias,
  kLengths,
  kFirstHidden,
  kFirstCell,
  kPeepholes
};

/// One direction of a recurrent layer.
class Recurrence {
 public:
  Recurrence(Call& call, Cell cell, std::int64_t direction, bool is_reversed)
      : call_(call),
        graph_(call.graph),
        cell_(cell),
        direction_(direction),
        is_reversed_(is_reversed),
        is_batch_first_(call.flag("layout")),
        x_(time_first(call.input(kSequence, 3))),
        real_(compute_type(x_.type)),
        width_(call.input(kRecurrent, 3).shape[2]),
        gates_(cell == Cell::Lstm  ? 4
               : cell == Cell::Gru ? 3
                                   : 1),
        step_(graph_.new_ranges({x_.shape[0]}).front()),
        units_(graph_.new_ranges({x_.shape[1], width_})),
        unit_(indices_of(units_)),
        hidden_{graph_.new_name(), real_, {x_.shape[1], width_}},
        memory_{graph_.new_name(), real_, hidden_.shape} {
    const Index directions = call.input(kRecurrent).shape[0];
    require_shape(graph_, call.input(kRecurrent), {directions, width_ * gates_, width_});
    require_shape(graph_, call.input(kWeights), {directions, width_ * gates_, x_.shape[2]});
    graph_.require(below(direction, directions));
  }

  /// `[2, time, batch, width]`: the hidden state and the cell after each position of the sequence.
  Buffer states() {
    projected_ = project_inputs();
    return graph_.add_procedure(
        real_, {2, x_.shape[0], x_.shape[1], width_}, [&](const Buffer& self) {
          if (cell_ == Cell::Lstm) {
            step_lstm();
          } else if (cell_ == Cell::Gru) {
            step_gru();
          } else {
            update(hidden_, stored(activate(0, gate(0, hidden_))));
          }
          body_.push_back(
              set_all(units_, element(self, joined({0, time()}, unit_)), read(hidden_, unit_)));
          body_.push_back(
              set_all(units_, element(self, joined({1, time()}, unit_)), read(memory_, unit_)));
          return Procedure{{declare(hidden_, {}), declare(memory_, {}),
                            start(hidden_, kFirstHidden), start(memory_, kFirstCell),
                            Stmt::make(Loop{step_, {}, body_})}};
        });
  }

 private:
  Buffer time_first(const Buffer& tensor) const {
    return is_batch_first_ ? transposed(graph_, tensor, {1, 0, 2}) : tensor;
  }
  Index time() const { return is_reversed_ ? x_.shape[0] - 1 - index_of(step_) : index_of(step_); }
  Index row(std::int64_t gate) const { return (width_ * gate) + unit_[1]; }

  Expr bias(const Index& position) const {
    return call_.has(kBias) ? read(call_.input(kBias, 2), {direction_, position})
                            : number(0, real_);
  }

  Buffer project_inputs() const {
    const std::vector<Range> terms = graph_.new_ranges({x_.shape[2]});
    return graph_.define(
        real_, {x_.shape[0], x_.shape[1], width_ * gates_}, [&](const Indices& at) {
          const Index term = index_of(terms.front());
          const Expr product = read(x_, {at[0], at[1], term}) *
                               read(call_.input(kWeights), {direction_, at[2], term});
          return reduce(Reduction::Sum, terms, product) + bias(at[2]);
        });
  }

  Stmt start(const Buffer& state, Input input) const {
    const Expr value = call_.has(input)
                           ? read(time_first(call_.input(input, 3)), joined({direction_}, unit_))
                           : number(0, real_);
    return set_all(units_, element(state, unit_), cast(real_, value));
  }

  Expr from_input(std::int64_t gate) const {
    return read(projected_, {time(), unit_[0], row(gate)});
  }

  Expr from_state(std::int64_t gate, const Buffer& state) const {
    const std::vector<Range> terms = graph_.new_ranges({width_});
    const Index term = index_of(terms.front());
    const Expr product = read(state, {unit_[0], term}) *
                         read(call_.input(kRecurrent), {direction_, row(gate), term});
    return reduce(Reduction::Sum, terms, product) + bias(row(gates_ + gate));
  }

  Expr gate(std::int64_t number, const Buffer& state) {
    return stored(from_input(number) + from_state(number, state));
  }

  Buffer temporary(const Expr& value) {
    const Buffer buffer{graph_.new_name(), real_, hidden_.shape};
    append(body_, {declare(buffer, {}), set_all(units_, element(buffer, unit_), value)});
    return buffer;
  }
  Expr stored(const Expr& value) { return read(temporary(value), unit_); }

  /// Past the end of its sequence, a row keeps its state.
  void update(const Buffer& state, Expr value) {
    if (call_.has(kLengths)) {
      const Expr length = cast(Type::I64, read(call_.input(kLengths, 1), {unit_[0]}));
      value = choose(less(index_value(time()), length), value, read(state, unit_));
    }
    body_.push_back(set_all(units_, element(state, unit_), value));
  }

  Expr activate(std::size_t role, Expr x, bool clips = true) {
    const std::size_t roles = cell_ == Cell::Lstm ? 3 : cell_ == Cell::Gru ? 2 : 1;
    const std::vector<std::string> named = call_.texts("activations");
    std::string name = role == 0 && cell_ != Cell::Plain ? "sigmoid" : "tanh";
    if (!named.empty()) name = named.at((direction_ * roles) + role);
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    if (clips && call_.has_attribute("clip"))
      x = clamped(x, -call_.real("clip"), call_.real("clip"));
    if (name == "sigmoid") return sigmoid_of(x);
    if (name == "tanh") return unary(Op::Tanh, x);
    if (name == "relu") return maximum(x, 0);
    fail("its activation {} is not supported", in_quotes(name));
  }

  void step_gru() {
    const Expr keep = stored(activate(0, gate(0, hidden_)));
    const Expr reset = stored(activate(0, gate(1, hidden_)));
    const Expr proposal = call_.flag("linear_before_reset")
                              ? stored(from_input(2) + (reset * from_state(2, hidden_)))
                              : gate(2, temporary(reset * read(hidden_, unit_)));
    update(hidden_, ((1 - keep) * activate(1, proposal)) + (keep * read(hidden_, unit_)));
  }

  void step_lstm() {
    if (call_.flag("input_forget")) fail("input_forget is not supported");
    const Expr memory = read(memory_, unit_);
    std::vector<Expr> gates;
    for (std::int64_t number = 0; number < gates_; ++number) {
      gates.push_back(gate(number, hidden_));
    }
    const auto opening = [&](std::int64_t number) {
      if (!call_.has(kPeepholes)) return activate(0, gates[number]);
      return activate(
          0,
          gates[number] + (read(call_.input(kPeepholes, 2), {direction_, row(number)}) * memory));
    };
    update(memory_, (opening(2) * memory) + (opening(0) * activate(1, gates[3])));
    update(hidden_, opening(1) * activate(2, memory, /*clips=*/false));
  }

  Call& call_;
  Graph& graph_;
  Cell cell_;
  std::int64_t direction_;
  bool is_reversed_;
  bool is_batch_first_;
  Buffer x_;
  Type real_;
  Index width_;
  std::int64_t gates_;
  Range step_;
  /// Over the batch and the width.
  std::vector<Range> units_;
  Indices unit_;
  Buffer hidden_;
  Buffer memory_;
  Buffer projected_;
  Block body_;
};

void import_recurrence(Call& call, Cell cell) {
  Graph& graph = call.graph;
  call.ignore("hidden_size");
  const std::string direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const Type type = call.input(kSequence).type;
  std::vector<std::vector<Buffer>> parts(3);
  for (std::int64_t number = 0; number < (direction == "bidirectional" ? 2 : 1); ++number) {
    const bool is_reversed = number == 1 || direction == "reverse";
    const Buffer states = Recurrence(call, cell, number, is_reversed).states();
    const Indices shape{states.shape[1], 1, states.shape[2], states.shape[3]};
    parts[0].push_back(graph.define(type, shape, [&](const Indices& at) {
      const Expr hidden = read(states, {0, at[0], at[2], at[3]});
      if (!call.has(kLengths)) return hidden;
      return choose(less(index_value(at[0]), cast(Type::I64, read(call.input(kLengths), {at[2]}))),
                    hidden, 0);
    }));
    for (const std::int64_t kind : {0, 1}) {
      parts[1 + kind].push_back(graph.define(type, part_of(shape, 1), [&](const Indices& at) {
        // An empty sequence ends in zeros, and not in its first state.
        Expr has_steps = below(0, shape[0]);
        if (call.has(kLengths))
          has_steps = both(has_steps, less(0, read(call.input(kLengths), {at[1]})));
        return choose(has_steps, read(states, {kind, is_reversed ? 0 : shape[0] - 1, at[1], at[2]}),
                      0);
      }));
    }
  }
  const bool is_batch_first = call.flag("layout");
  const Buffer all = concatenated(graph, parts[0], 1);
  call.give(is_batch_first ? transposed(graph, all, {2, 0, 1, 3}) : all);
  for (std::size_t kind = 1; kind <= (cell == Cell::Lstm ? 2 : 1); ++kind) {
    const Buffer last = concatenated(graph, parts[kind], 0);
    call.give(is_batch_first ? transposed(graph, last, {1, 0, 2}) : last);
  }
}

}  // namespace

void add_recurrences(Operators& operators) {
  operators["RNN"] = [](Call& call) { import_recurrence(call, Cell::Plain); };
  operators["GRU"] = [](Call& call) { import_recurrence(call, Cell::Gru); };
  operators["LSTM"] = [](Call& call) { import_recurrence(call, Cell::Lstm); };
}

}  // namespace dojo::onnx

// Attention that keeps a matrix for each head, and updates it with each token.
#include "core/graph/control.h"
#include "frontend/onnx/heads.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"

namespace dojo::onnx {
namespace {

class LinearAttention {
 public:
  explicit LinearAttention(Call& call)
      : call_(call),
        graph_(call.graph),
        queries_(headed(kQuery, call.integer("q_num_heads"))),
        keys_(headed(kKey, call.integer("kv_num_heads"))),
        values_(headed(kValue, call.integer("v_num_heads", 0) != 0 ? call.integer("v_num_heads")
                                                                   : call.integer("kv_num_heads"))),
        shape_{queries_.shape[0], values_.shape[1], keys_.shape[3], values_.shape[3]},
        heads_(max(queries_.shape[1], values_.shape[1])) {
    require_shape(graph_, keys_, replaced(queries_.shape, 1, keys_.shape[1]));
    require_shape(graph_, values_, {shape_[0], shape_[1], queries_.shape[2], shape_[3]});
    const std::string rule =
        call.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
    if (call.has(kDecay) != rule.starts_with("gated") || call.has(kRate) != rule.ends_with("delta"))
      fail("its decay and its beta do not suit the rule {}", rule);
    call.ignore("chunk_size");
  }

  void run() {
    const Index tokens = queries_.shape[2];
    const Buffer count =
        graph_.define(Type::I64, {}, [&](const Indices&) { return index_value(tokens); });
    LoopDefinition loop{count, tokens, truth(true), {first_state()}};
    if (call_.has(kDecay)) decays_ = headed(kDecay, *shape_[1].as_constant());
    loop.trip = [&](Graph& inner, const Buffer& number, const std::vector<Buffer>& carried) {
      return step(inner, to_index(read(number)), carried.front());
    };
    const std::vector<Buffer> results = add_loop(graph_, loop);
    const Buffer heads = transposed(graph_, results[1], {1, 2, 0, 3});
    call_.give(converted(graph_, with_heads_joined(graph_, heads), call_.input(kQuery).type));
    const Type state_type = call_.input(call_.has(kState) ? kState : kQuery).type;
    call_.give(converted(graph_, results[0], state_type));
    if (call_.wants(2))
      call_.give(converted(graph_, transposed(graph_, results[2], {1, 0, 2, 3, 4}), state_type));
  }

 private:
  enum Input : std::uint8_t { kQuery, kKey, kValue, kState, kDecay, kRate };

  Buffer headed(Input input, std::int64_t heads) const {
    const Buffer wide = converted(graph_, call_.input(input, 3), Type::F32);
    return with_heads_apart(graph_, wide, positive(heads, "number of heads"));
  }

  Buffer first_state() const {
    if (!call_.has(kState))
      return graph_.define(Type::F32, shape_, [](const Indices&) { return number(0, Type::F32); });
    require_shape(graph_, call_.input(kState), shape_);
    return converted(graph_, call_.input(kState), Type::F32);
  }

  /// The head of `tensor` that serves one of `heads`.
  Index head_of(const Buffer& tensor, const Index& head, const Index& heads) const {
    return floor_div(head, exact_share(graph_, heads, tensor.shape[1]));
  }

  Trip step(Graph& inner, const Index& token, const Buffer& before) const {
    const auto outer = [&](const Buffer& tensor, const Indices& at) {
      inner.borrow(graph_, tensor.name);
      return cast(Type::F32, read_broadcast(tensor, at));
    };
    const auto key = [&](const Indices& at, const Index& place) {
      return outer(keys_, {at[0], head_of(keys_, at[1], shape_[1]), token, place});
    };
    const std::vector<Range> terms = inner.new_ranges({shape_[2]});
    const Index term = index_of(terms.front());
    const Buffer decayed =
        !decays_ ? before : inner.define(Type::F32, shape_, [&](const Indices& at) {
          return unary(Op::Exp, outer(*decays_, {at[0], at[1], token, at[2]})) * read(before, at);
        });
    const Buffer news = inner.define(Type::F32, without(shape_, 2), [&](const Indices& at) {
      Expr value = outer(values_, {at[0], at[1], token, at[2]});
      if (!call_.has(kRate)) return value;
      const Expr known = read(decayed, {at[0], at[1], term, at[2]}) * key(at, term);
      return outer(call_.input(kRate, 3), {at[0], token, at[1]}) *
             (value - reduce(Reduction::Sum, terms, known));
    });
    const Buffer after = inner.define(Type::F32, shape_, [&](const Indices& at) {
      return read(decayed, at) + (key(at, at[2]) * read(news, without(at, 2)));
    });
    const Buffer output =
        inner.define(Type::F32, {shape_[0], heads_, shape_[3]}, [&](const Indices& at) {
          const Expr query =
              outer(queries_, {at[0], head_of(queries_, at[1], heads_), token, term});
          const Expr held = read(after, {at[0], head_of(after, at[1], heads_), term, at[2]});
          return reduce(Reduction::Sum, terms, query * held) * scale();
        });
    return {
        truth(true), {after}, call_.wants(2) ? std::vector{output, after} : std::vector{output}};
  }

  Expr scale() const {
    const double given = call_.real("scale", 0);
    return given != 0 ? number(given, Type::F32) : 1 / sqrt_of(counted(shape_[2], Type::F32));
  }

  Call& call_;
  Graph& graph_;
  Buffer queries_;
  Buffer keys_;
  Buffer values_;
  /// Of the state: batch, head, key's element, value's element.
  Indices shape_;
  Index heads_;
  std::optional<Buffer> decays_;
};

}  // namespace

void add_linear_attention(Operators& operators) {
  operators["LinearAttention"] = [](Call& call) { LinearAttention(call).run(); };
}

}  // namespace dojo::onnx

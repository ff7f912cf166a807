// The fused attention that ONNX Runtime's transformer optimiser and its GenAI builder write.
#include "frontend/onnx/heads.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/quantised.h"
#include "frontend/onnx/sizes.h"

namespace dojo::onnx {
namespace {

struct Heads {
  Buffer queries;
  Buffer keys;
  Buffer values;
};

/// Gives a score its bias and its mask, at `{batch, head, query, key}`.
using Masking = std::function<Expr(const Expr& score, const Indices& at)>;

Buffer attended(Call& call, const Heads& heads, const Masking& masking) {
  Graph& graph = call.graph;
  const Indices& asking = heads.queries.shape;
  const Type real = compute_type(heads.queries.type);
  require_shape(graph, heads.keys,
                {asking[0], heads.keys.shape[1], heads.keys.shape[2], asking[3]});
  require_shape(graph, heads.values, replaced(heads.keys.shape, 3, heads.values.shape[3]));
  const Index heads_per_key = exact_share(graph, asking[1], heads.keys.shape[1]);
  const double written = call.real("scale", 0);
  const Expr scale = written == 0 ? 1 / sqrt_of(counted(asking[3], real)) : number(written, real);
  const std::vector<Range> width = graph.new_ranges({asking[3]});
  const Indices shape = replaced(asking, 3, heads.keys.shape[2]);
  const Buffer scores = graph.define(real, shape, [&](const Indices& at) {
    const Index term = index_of(width.front());
    const Expr key = read(heads.keys, {at[0], floor_div(at[1], heads_per_key), at[3], term});
    return reduce(Reduction::Sum, width, read(heads.queries, replaced(at, 3, term)) * key) * scale;
  });
  const Buffer masked =
      graph.define(real, shape, [&](const Indices& at) { return masking(read(scores, at), at); });
  const Buffer weights = softmax_of(graph, masked, {3});
  const std::vector<Range> keys = graph.new_ranges({shape[3]});
  const Buffer result = graph.define(
      heads.queries.type, replaced(asking, 3, heads.values.shape[3]), [&](const Indices& at) {
        const Index key = index_of(keys.front());
        const Expr value = read(heads.values, {at[0], floor_div(at[1], heads_per_key), key, at[3]});
        return reduce(Reduction::Sum, keys, read(weights, replaced(at, 3, key)) * value);
      });
  return with_heads_joined(graph, result);
}

/// Of the last axis.
Buffer columns_of(Graph& graph, const Buffer& x, const Index& first, const Index& count) {
  const std::size_t last = x.shape.size() - 1;
  graph.require(not_above(first + count, x.shape[last]));
  return graph.define(x.type, replaced(x.shape, last, count), [&](const Indices& at) {
    return read(x, replaced(at, last, at[last] + first));
  });
}

/// A mask gives each batch's length, or else 1 for each key that is seen.
Expr is_unmasked(Graph& graph, const Buffer& mask, const Indices& shape, const Indices& at) {
  if (mask.shape.size() == 1) {
    require_shape(graph, mask, {shape[0]});
    return less(index_value(at[3]), cast(Type::I64, read(mask, {at[0]})));
  }
  const bool has_queries = mask.shape.size() == 3;
  require_shape(graph, mask, has_queries ? without(shape, 1) : Indices{shape[0], shape[3]});
  return less(0, read(mask, has_queries ? without(at, 1) : Indices{at[0], at[3]}));
}

Buffer attended_with_mask(Call& call, const Heads& heads, std::size_t mask, std::size_t bias) {
  Graph& graph = call.graph;
  const Indices shape = replaced(heads.queries.shape, 3, heads.keys.shape[2]);
  const double penalty = call.real("mask_filter_value", -10000);
  const bool is_causal = call.flag("unidirectional");
  return attended(call, heads, [&](Expr score, const Indices& at) {
    if (call.has(bias))
      score = score + read_broadcast(stretched(graph, call.input(bias), shape), at);
    if (call.has(mask)) {
      const Expr is_seen = is_unmasked(graph, call.input(mask), shape, at);
      score = score + choose(is_seen, number(0, score.type()), penalty);
    }
    if (!is_causal) return score;
    return choose(not_above(at[3], at[2] + shape[3] - shape[2]), score, -kInfinity);
  });
}

/// Projects the input onto the weights' columns `[first, first + count)`.
using Projection = std::function<Buffer(const Index& first, const Index& count)>;

struct FusedInputs {
  std::size_t mask;
  std::size_t past;
  std::size_t attention_bias;
};

void give_self_attention(Call& call, const Projection& project, const FusedInputs& inputs) {
  Graph& graph = call.graph;
  if (call.flag("do_rotary") || call.flag("past_present_share_buffer"))
    fail("do_rotary and past_present_share_buffer are not supported");
  const Index count = positive(call.integer("num_heads"), "num_heads");
  const Numbers written = call.integers("qkv_hidden_sizes", Numbers{});
  const Indices widths = written.empty()
                             ? Indices(3, exact_share(graph, call.input(1, 2).shape[1], 3))
                             : Indices(written.begin(), written.end());
  const auto part = [&](const Index& first, const Index& width) {
    Buffer x = project(first, width);
    if (call.has(2)) {
      x = map_elements(graph, x.type, {x, columns_of(graph, call.input(2, 1), first, width)},
                       [](const Exprs& each) { return each[0] + each[1]; });
    }
    return with_heads_apart(graph, x, count);
  };
  Heads heads{part(0, widths.at(0)), part(widths[0], widths.at(1)),
              part(widths[0] + widths[1], widths.at(2))};
  if (call.has(inputs.past)) {
    const Buffer& past = call.input(inputs.past, 5);
    const auto after_past = [&](std::int64_t half, const Buffer& fresh) {
      const Buffer old = graph.define(past.type, part_of(past.shape, 1), [&](const Indices& at) {
        return read(past, joined({half}, at));
      });
      return concatenated(graph, {old, fresh}, 2);
    };
    heads = {heads.queries, after_past(0, heads.keys), after_past(1, heads.values)};
  }
  call.give(attended_with_mask(call, heads, inputs.mask, inputs.attention_bias));
  if (!call.wants(1)) return;
  const Indices one = joined({1}, heads.keys.shape);
  require_shape(graph, heads.values, heads.keys.shape);
  call.give(
      concatenated(graph, {graph.reshape(heads.keys, one), graph.reshape(heads.values, one)}, 0));
}

void import_fused_attention(Call& call) {
  const Buffer& x = call.input(0, 3);
  const auto project = [&](const Index& first, const Index& count) {
    return matrix_product(call.graph, x, columns_of(call.graph, call.input(1, 2), first, count),
                          x.type);
  };
  give_self_attention(call, project, {.mask = 3, .past = 4, .attention_bias = 5});
}

void import_quantised_attention(Call& call) {
  Graph& graph = call.graph;
  const Buffer x = centred(call, call.input(0, 3), 6, 1);
  const auto project = [&](const Index& first, const Index& count) {
    const auto own = [&](const Buffer& all) {
      return all.shape.empty() ? all : columns_of(graph, all, first, count);
    };
    Buffer weights = own(call.input(1, 2));
    if (has_zero_point(call, 7)) {
      weights = map_elements(graph, Type::I32, {weights, own(along_axis(call, 7, 1, 2))},
                             [](const Exprs& each) { return each[0] - each[1]; });
    }
    const std::vector<Buffer> factors{matrix_product(graph, x, weights, Type::I32),
                                      along_axis(call, 3, 1, 3), own(along_axis(call, 4, 2, 3))};
    return map_elements(graph, call.input(2).type, factors, [](const Exprs& each) {
      return cast(Type::F32, each[0]) * (each[1] * each[2]);
    });
  };
  give_self_attention(call, project, {.mask = 5, .past = 8, .attention_bias = SIZE_MAX});
}

void import_multi_head_attention(Call& call) {
  Graph& graph = call.graph;
  if (call.has(8) || call.has(9)) fail("a cache that beams share is not supported");
  const Index count = positive(call.integer("num_heads"), "num_heads");
  Index biases_taken = 0;
  const auto part = [&](std::size_t position, std::size_t past) {
    Buffer x = call.input(position);
    if (position > 0 && x.shape.size() == 4) return x;
    if (call.has(3)) {
      const Buffer bias = columns_of(graph, call.input(3, 1), biases_taken, x.shape.at(2));
      biases_taken = biases_taken + x.shape[2];
      x = map_elements(graph, x.type, {x, bias},
                       [](const Exprs& each) { return each[0] + each[1]; });
    }
    x = with_heads_apart(graph, x, count);
    return call.has(past) ? graph.rounded(concatenated(graph, {call.input(past, 4), x}, 2)) : x;
  };
  call.input(0, 3);
  const Heads heads{part(0, SIZE_MAX), part(1, 6), part(2, 7)};
  call.give(attended_with_mask(call, heads, 4, 5));
  call.give(heads.keys);
  call.give(heads.values);
}

Angles angles_at(Call& call, std::size_t cosines, const ElementRule& position) {
  return [&call, cosines, position](bool is_sine, const Indices& at) {
    return read(call.input(cosines + (is_sine ? 1 : 0), 2), {to_index(position(at)), at[2]});
  };
}

/// Positions are given for each token, or else just the first one is.
Expr position_in(Call& call, std::size_t input, const Buffer& heads, const Indices& at) {
  const Buffer& places = call.input(input);
  if (product_of(places.shape) == 1)
    return cast(Type::I64, call.scalar(input)) + index_value(at[1]);
  require_shape(call.graph, places, {heads.shape[0], heads.shape[2]});
  return cast(Type::I64, read(places, {at[0], at[1]}));
}

void import_rotary_with_positions(Call& call) {
  Graph& graph = call.graph;
  if (call.real("scale", 1) != 1 || call.flag("is_packed_batching"))
    fail("a scale and packed batches are not supported");
  const Index turned = call.input(2, 2).shape[1] * 2;
  const std::int64_t written = call.integer("rotary_embedding_dim", 0);
  if (written != 0) unify(graph, turned, written);
  const std::int64_t count = call.integer("num_heads", 0);
  const Buffer& given = call.input(0);
  const bool is_flat = given.shape.size() == 3;
  const Buffer x =
      is_flat
          ? with_heads_apart(graph, given,
                             count > 0 ? Index(count) : exact_share(graph, given.shape[2], turned))
          : call.input(0, 4);
  const auto position = [&](const Indices& at) { return position_in(call, 1, x, at); };
  const Buffer result =
      rotated(graph, x, turned, call.flag("interleaved"), angles_at(call, 2, position));
  call.give(is_flat ? with_heads_joined(graph, result) : result);
}

/// Each batch has its own length, and its new entries follow its own past in the cache.
class GroupQueryImporter {
 public:
  explicit GroupQueryImporter(Call& call)
      : call_(call),
        graph_(call.graph),
        tokens_(call.input(0, 3).shape[1]),
        total_(call.size_in(6)) {
    if (call.flag("smooth_softmax") || call.has(11)) fail("a smoothed softmax is not supported");
    require_shape(graph_, lengths(), {call.input(0).shape[0]});
  }

  void run() {
    Heads heads = unpacked();
    if (call_.flag("do_rotary")) heads = {turned(heads.queries), turned(heads.keys), heads.values};
    call_.ignore("rotary_interleaved");
    heads = {heads.queries, after_past(3, heads.keys), after_past(4, heads.values)};
    const double cap = call_.real("softcap", 0);
    const std::int64_t window = call_.integer("local_window_size", -1);
    const Indices shape = replaced(heads.queries.shape, 3, heads.keys.shape[2]);
    call_.give(attended(call_, heads, [&](Expr score, const Indices& at) {
      if (cap > 0) score = unary(Op::Tanh, score / cap) * cap;
      if (call_.has(10))
        score = score + read_broadcast(stretched(graph_, call_.input(10), shape), at);
      const Expr behind = past_of(at[0]) + index_value(at[2] - at[3]);
      const Expr is_near = window < 0 ? truth(true) : less(behind, index_value(window));
      return choose(both(at_most(index_value(0), behind), is_near), score, -kInfinity);
    }));
    call_.give(heads.keys);
    call_.give(heads.values);
  }

 private:
  /// Each is one short of a batch's length.
  Buffer lengths() const {
    return graph_.reshape(call_.input(5), {product_of(call_.input(5).shape)});
  }

  /// A first prompt has none, and may be padded.
  Expr past_of(const Index& batch) const {
    const Expr before = cast(Type::I64, read(lengths(), {batch})) + index_value(1 - tokens_);
    return choose(same(tokens_, total_), index_value(0), before);
  }

  Heads unpacked() const {
    const Index count = positive(call_.integer("num_heads"), "num_heads");
    const Index shared = positive(call_.integer("kv_num_heads"), "kv_num_heads");
    const Buffer& x = call_.input(0);
    if (call_.has(1)) {
      return {with_heads_apart(graph_, x, count),
              with_heads_apart(graph_, call_.input(1, 3), shared),
              with_heads_apart(graph_, call_.input(2, 3), shared)};
    }
    const Index width = exact_share(graph_, x.shape[2], count + (shared * 2));
    const auto part = [&](const Index& first, const Index& heads) {
      return with_heads_apart(graph_, columns_of(graph_, x, first * width, heads * width), heads);
    };
    return {part(0, count), part(count, shared), part(count + shared, shared)};
  }

  Buffer turned(const Buffer& x) const {
    const auto position = [&](const Indices& at) {
      return call_.has(9) ? position_in(call_, 9, x, at) : past_of(at[0]) + index_value(at[1]);
    };
    return rotated(graph_, x, call_.input(7, 2).shape[1] * 2, call_.flag("rotary_interleaved"),
                   angles_at(call_, 7, position));
  }

  Buffer after_past(std::size_t position, const Buffer& fresh) const {
    if (!call_.has(position)) return fresh;
    const Buffer& past = call_.input(position, 4);
    require_shape(graph_, past, replaced(fresh.shape, 2, past.shape[2]));
    const Indices shape =
        replaced(past.shape, 2, graph_.facts().simplify(max(past.shape[2], total_)));
    return graph_.rounded(graph_.define(fresh.type, shape, [&](const Indices& at) {
      const Expr token = index_value(at[2]) - past_of(at[0]);
      const Expr is_old = both(less(token, index_value(0)), below(at[2], past.shape[2]));
      const Expr is_new = both(at_most(index_value(0), token), less(token, index_value(tokens_)));
      return choose(is_old, read(past, at),
                    choose(is_new, read(fresh, replaced(at, 2, to_index(token))), 0));
    }));
  }

  Call& call_;
  Graph& graph_;
  Index tokens_;
  Index total_;
};

}  // namespace

void add_microsoft_attention(Operators& operators) {
  const std::string domain = "com.microsoft.";
  operators[domain + "Attention"] = import_fused_attention;
  operators[domain + "QAttention"] = import_quantised_attention;
  operators[domain + "MultiHeadAttention"] = import_multi_head_attention;
  operators[domain + "GroupQueryAttention"] = [](Call& call) { GroupQueryImporter(call).run(); };
  operators[domain + "RotaryEmbedding"] = import_rotary_with_positions;
}

}  // namespace dojo::onnx

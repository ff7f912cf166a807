#include "frontend/onnx/heads.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

class AttentionImporter {
 public:
  explicit AttentionImporter(Call& call)
      : call_(call),
        graph_(call.graph),
        queries_(headed(0, "q_num_heads")),
        keys_(with_past(headed(1, "kv_num_heads"), 4)),
        values_(with_past(headed(2, "kv_num_heads"), 5)),
        real_(compute_type(queries_.type)),
        shape_{unify(graph_, queries_.shape[0], keys_.shape[0]), queries_.shape[1],
               queries_.shape[2], keys_.shape[2]},
        heads_per_key_(exact_share(graph_, queries_.shape[1], keys_.shape[1])) {
    require_shape(graph_, values_, replaced(keys_.shape, 3, values_.shape[3]));
    call.ignore("softmax_precision");
  }

  void run() {
    const Buffer scores = scaled_products();
    const double cap = call_.real("softcap", 0);
    const Buffer capped = map_elements(graph_, real_, {scores}, [&](const Exprs& x) {
      return cap > 0 ? unary(Op::Tanh, x[0] / cap) * cap : x[0];
    });
    const Buffer masked = graph_.define(
        real_, shape_, [&](const Indices& at) { return with_mask(read(capped, at), at); });
    const Buffer weights = masked_softmax_of(graph_, masked, {3});
    const Buffer result = converted(graph_, weighted_values(weights), queries_.type);
    call_.give(call_.input(0).shape.size() == 3 ? with_heads_joined(graph_, result) : result);
    call_.give(keys_);
    call_.give(values_);
    const std::vector<Buffer> stages{scores, capped, masked, weights};
    call_.give(
        converted(graph_, stages.at(call_.integer("qk_matmul_output_mode", 0)), queries_.type));
  }

  /// Its subgraphs are written into this one, between the two products.
  void run_flexibly() {
    const auto modified = [&](const char* name, const Buffer& tensor) {
      if (!call_.has_attribute(name)) return tensor;
      const Buffer changed = call_.subgraph(name)(graph_, {tensor}).at(0);
      require_shape(graph_, changed, shape_);
      return converted(graph_, changed, real_);
    };
    const Buffer scores = modified("score_mod", scaled_products());
    const Buffer weights = modified("prob_mod", softmax_of(graph_, scores, {3}));
    call_.give(converted(graph_, weighted_values(weights), queries_.type));
  }

 private:
  Buffer headed(std::size_t position, const char* heads) {
    call_.ignore(heads);
    if (call_.input(position).shape.size() != 3) return call_.input(position, 4);
    return with_heads_apart(graph_, call_.input(position), positive(call_.integer(heads), heads));
  }

  Buffer with_past(const Buffer& present, std::size_t position) {
    if (!call_.has(position)) return present;
    return graph_.rounded(concatenated(graph_, {call_.input(position, 4), present}, 2));
  }

  Index key_head(const Indices& at) const { return floor_div(at[1], heads_per_key_); }

  Buffer scaled_products() {
    const Index width = unify(graph_, queries_.shape[3], keys_.shape[3]);
    const Expr scale = call_.has_attribute("scale") ? number(call_.real("scale"), real_)
                                                    : 1 / sqrt_of(counted(width, real_));
    const std::vector<Range> terms = graph_.new_ranges({width});
    return graph_.define(real_, shape_, [&](const Indices& at) {
      const Index term = index_of(terms.front());
      const Expr product =
          read(queries_, replaced(at, 3, term)) * read(keys_, {at[0], key_head(at), at[3], term});
      return reduce(Reduction::Sum, terms, product) * scale;
    });
  }

  /// A mask may stop short of the last keys, which are then hidden. But until opset 24, one of a
  /// single column is broadcast.
  Index keys_covered() const {
    const Indices& mask = call_.input(3).shape;
    const Index& length = mask.at(mask.size() - 1);
    if (call_.opset < 24 && length.as_constant().value_or(1) == 1) return shape_[3];
    graph_.require(not_above(length, shape_[3]));
    return length;
  }

  Expr with_mask(Expr score, const Indices& at) {
    Expr is_seen = is_in_view(at);
    if (call_.has(3)) {
      const Index covered = keys_covered();
      const Buffer mask = stretched(graph_, call_.input(3), replaced(shape_, 3, covered));
      is_seen = both(is_seen, below(at[3], covered));
      if (mask.type == Type::Bool) {
        is_seen = both(is_seen, read_broadcast(mask, at));
      } else {
        score = score + cast(real_, read_broadcast(mask, at));
      }
    }
    return choose(is_seen, score, -kInfinity);
  }

  Expr is_in_view(const Indices& at) {
    const Expr key = index_value(at[3]);
    Expr place = index_value(at[2] + (call_.has(4) ? call_.input(4).shape[2] : 0));
    Expr is_seen = truth(true);
    if (call_.has(6)) {
      const Expr length = cast(Type::I64, read(call_.input(6, 1), {at[0]}));
      place = length + index_value(at[2] - shape_[2]);
      is_seen = less(key, length);
    }
    if (call_.flag("is_causal")) is_seen = both(is_seen, at_most(key, place));
    if (const std::int64_t reach = call_.integer("left_window_size", -1); reach >= 0) {
      is_seen = both(is_seen, at_most(place - key, index_value(reach)));
    }
    if (const std::int64_t reach = call_.integer("right_window_size", -1); reach >= 0) {
      is_seen = both(is_seen, at_most(key - place, index_value(reach)));
    }
    return is_seen;
  }

  Buffer weighted_values(const Buffer& weights) {
    const std::vector<Range> terms = graph_.new_ranges({shape_[3]});
    return graph_.define(real_, replaced(shape_, 3, values_.shape[3]), [&](const Indices& at) {
      const Index key = index_of(terms.front());
      const Expr value = cast(real_, read(values_, {at[0], key_head(at), key, at[3]}));
      return reduce(Reduction::Sum, terms, read(weights, replaced(at, 3, key)) * value);
    });
  }

  Call& call_;
  Graph& graph_;
  Buffer queries_;
  Buffer keys_;
  Buffer values_;
  Type real_;
  /// Of the scores: batch, head, query, key.
  Indices shape_;
  Index heads_per_key_;
};

void import_rotary_embedding(Call& call) {
  Graph& graph = call.graph;
  const bool is_flat = call.input(0).shape.size() == 3;
  call.ignore("num_heads");
  const Buffer x = is_flat ? with_heads_apart(graph, call.input(0),
                                              positive(call.integer("num_heads"), "num_heads"))
                           : call.input(0, 4);
  const std::int64_t written = call.integer("rotary_embedding_dim", 0);
  const auto table = [&](bool is_sine, const Indices& at) {
    const std::size_t position = is_sine ? 2 : 1;
    if (!call.has(3)) {
      const Buffer& rows = call.input(position, 3);
      return read_broadcast(stretched(graph, rows, {x.shape[0], x.shape[2], rows.shape[2]}), at);
    }
    const Buffer places = stretched(graph, call.input(3), {x.shape[0], x.shape[2]});
    const Index row = to_index(cast(Type::I64, read_broadcast(places, {at[0], at[1]})));
    return read(call.input(position, 2), {row, at[2]});
  };
  const Buffer result = rotated(graph, x, written == 0 ? x.shape[3] : Index(written),
                                call.flag("interleaved"), table);
  call.give(is_flat ? with_heads_joined(graph, result) : result);
}

}  // namespace

void add_attention(Operators& operators) {
  operators["Attention"] = [](Call& call) { AttentionImporter(call).run(); };
  operators["ai.onnx.preview.FlexAttention"] = [](Call& call) {
    AttentionImporter(call).run_flexibly();
  };
  operators["RotaryEmbedding"] = import_rotary_embedding;
}

}  // namespace dojo::onnx

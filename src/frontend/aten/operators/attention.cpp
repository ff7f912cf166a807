// Scaled dot-product attention and its gradient, on `[batch, head, position, feature]`.
#include "core/graph/windows.h"
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

class Attention {
 public:
  explicit Attention(Call& call)
      : call_(call),
        graph_(call.graph),
        queries_(call.tensor("query")),
        keys_(call.tensor("key")),
        values_(call.tensor("value")),
        real_(compute_type(queries_.type)),
        heads_per_key_(share_of(queries_.shape.at(1), keys_.shape.at(1))),
        scale_(call.has("scale") ? call.element("scale", real_)
                                 : 1 / sqrt_of(counted(queries_.shape.at(3), real_))) {
    if (call.real("dropout_p") != 0) fail("it drops weights");
  }

  void forward() {
    const Buffer scores = masked_scores();
    const SoftmaxParts parts = softmax_parts(graph_, scores, {3});
    const auto softmax = call_.has("attn_mask") ? masked_softmax_of : softmax_of;
    call_.give(over_keys(softmax(graph_, scores, {3}), values_));
    const auto log_sum = [](const Exprs& row) {
      return choose(equal(row[0], -kInfinity), 0, row[0] + log_of(row[1]));
    };
    call_.give(elementwise(graph_, real_, {parts.top, parts.total}, log_sum), 1);
  }

  /// The weights are computed again from the scores and the logarithm of each row's total.
  void backward() {
    const Buffer& seeds = call_.tensor("grad_out");
    const Buffer scores = masked_scores();
    const Buffer weights = graph_.define(real_, scores.shape, [&](const Indices& at) {
      return exp_of(read(scores, at) - read(call_.tensor("logsumexp"), part_of(at, 0, 3)));
    });
    const auto times = [](const Exprs& x) { return x[0] * x[1]; };
    const Buffer mean_slopes =
        reduced(graph_, Reduction::Sum,
                elementwise(graph_, real_, {seeds, call_.tensor("out")}, times), {3});
    const Buffer slopes =
        elementwise(graph_, real_, {weights, over_features(seeds, values_), mean_slopes},
                    [&](const Exprs& x) { return x[0] * (x[1] - x[2]) * scale_; });
    call_.give(over_keys(slopes, keys_), 0);
    call_.give(over_queries(slopes, queries_), 1);
    call_.give(over_queries(weights, seeds), 2);
  }

 private:
  Index key_head(const Indices& at) const { return floor_div(at[1], heads_per_key_); }

  Buffer masked_scores() {
    const Buffer products = over_features(queries_, keys_);
    const bool is_causal = call_.flag("is_causal");
    const bool has_mask = call_.has("attn_mask");
    return graph_.define(real_, products.shape, [&](const Indices& at) {
      Expr score = read(products, at) * scale_;
      if (has_mask) score = score + call_.element("attn_mask", real_, at);
      return is_causal ? choose(not_above(at[3], at[2]), score, -kInfinity) : score;
    });
  }

  /// A number for each query and key.
  Buffer over_features(const Buffer& of_queries, const Buffer& of_keys) {
    const std::vector<Range> terms = graph_.new_ranges({of_queries.shape[3]});
    const Index term = index_of(terms.front());
    return graph_.define(real_, replaced(of_queries.shape, 3, of_keys.shape[2]),
                         [&](const Indices& at) {
                           return reduce(Reduction::Sum, terms,
                                         read(of_queries, replaced(at, 3, term)) *
                                             read(of_keys, {at[0], key_head(at), at[3], term}));
                         });
  }

  /// A row for each query.
  Buffer over_keys(const Buffer& weights, const Buffer& of_keys) {
    const std::vector<Range> terms = graph_.new_ranges({weights.shape[3]});
    const Index key = index_of(terms.front());
    return graph_.define(real_, replaced(weights.shape, 3, of_keys.shape[3]),
                         [&](const Indices& at) {
                           return reduce(Reduction::Sum, terms,
                                         read(weights, replaced(at, 3, key)) *
                                             read(of_keys, {at[0], key_head(at), key, at[3]}));
                         });
  }

  /// A row for each key, from all the heads that share it.
  Buffer over_queries(const Buffer& weights, const Buffer& of_queries) {
    const std::vector<Range> terms = graph_.new_ranges({heads_per_key_, weights.shape[2]});
    const Index query = index_of(terms.back());
    return graph_.define(real_, replaced(keys_.shape, 3, of_queries.shape[3]),
                         [&](const Indices& at) {
                           const Index head = (at[1] * heads_per_key_) + index_of(terms.front());
                           return reduce(Reduction::Sum, terms,
                                         read(weights, {at[0], head, query, at[2]}) *
                                             read(of_queries, {at[0], head, query, at[3]}));
                         });
  }

  Call& call_;
  Graph& graph_;
  Buffer queries_;
  Buffer keys_;
  Buffer values_;
  Type real_;
  Index heads_per_key_;
  Expr scale_;
};

}  // namespace

void add_attention(Operators& operators) {
  operators["_scaled_dot_product_flash_attention_for_cpu"] = [](Call& call) {
    Attention(call).forward();
  };
  operators["_scaled_dot_product_flash_attention_for_cpu_backward"] = [](Call& call) {
    Attention(call).backward();
  };
}

}  // namespace dojo::aten

#include "frontend/onnx/heads.h"

namespace dojo::onnx {

Buffer with_heads_apart(Graph& graph, const Buffer& x, const Index& heads) {
  const Indices shape{x.shape.at(0), x.shape.at(1), heads,
                      exact_share(graph, x.shape.at(2), heads)};
  return transposed(graph, graph.reshape(x, shape), {0, 2, 1, 3});
}

Buffer with_heads_joined(Graph& graph, const Buffer& x) {
  return graph.reshape(transposed(graph, x, {0, 2, 1, 3}),
                       {x.shape[0], x.shape[2], x.shape[1] * x.shape[3]});
}

Buffer rotated(Graph& graph, const Buffer& x, const Index& turned, bool interleaves,
               const Angles& angles) {
  const Index half = exact_share(graph, turned, 2);
  return graph.define(x.type, x.shape, [&](const Indices& at) {
    const Index pair = interleaves ? floor_div(at[3], Index(2)) : floor_mod(at[3], half);
    const Expr cosine = angles(false, {at[0], at[2], pair});
    const Expr sine = angles(true, {at[0], at[2], pair});
    const Expr first = read(x, replaced(at, 3, interleaves ? pair * 2 : pair));
    const Expr second = read(x, replaced(at, 3, interleaves ? (pair * 2) + 1 : pair + half));
    const Expr is_first = interleaves ? same(floor_mod(at[3], Index(2)), 0) : below(at[3], half);
    const Expr value =
        choose(is_first, (first * cosine) - (second * sine), (first * sine) + (second * cosine));
    return choose(below(at[3], turned), value, read(x, at));
  });
}

}  // namespace dojo::onnx

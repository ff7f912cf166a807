#include "core/graph/windows.h"

namespace dojo::graph {

Index share_of(const Index& whole, const Index& parts) {
  return divide_exactly(whole, parts).value_or(floor_div(whole, parts));
}

Indices Window::taps() const {
  Indices taps;
  for (const WindowAxis& axis : axes) {
    taps.push_back(axis.taps);
  }
  return taps;
}

Indices Window::outputs() const {
  Indices outputs;
  for (const WindowAxis& axis : axes) {
    outputs.push_back(axis.output);
  }
  return outputs;
}

Indices Window::positions(const Indices& places, const Indices& taps) const {
  Indices positions;
  for (std::size_t number = 0; number < axes.size(); ++number) {
    positions.push_back(axes[number].position(places.at(number), taps.at(number)));
  }
  return positions;
}

Expr Window::is_inside(const Indices& positions) const {
  Expr inside = truth(true);
  for (std::size_t number = 0; number < axes.size(); ++number) {
    inside = both(inside, within(positions.at(number), axes[number].input));
  }
  return inside;
}

std::pair<Index, Expr> source_of(const WindowAxis& axis, const Index& place, const Index& tap) {
  const Index reach = place + axis.pad_before - (tap * axis.dilation);
  const Index source = floor_div(reach, Index(axis.stride));
  return {source, both(same(floor_mod(reach, Index(axis.stride)), 0), within(source, axis.input))};
}

Buffer correlated(Graph& graph, const Buffer& input, const Buffer& filter, const Window& window,
                  std::int64_t groups, Type type) {
  const Index channels = filter.shape[1];
  const Index features = share_of(filter.shape[0], groups);
  const std::vector<Range> terms = graph.new_ranges(joined({channels}, window.taps()));
  const auto sum = [&](const Index& batch, const Index& group, const Index& feature,
                       const Indices& places) {
    const Indices term = indices_of(terms);
    const Indices positions = window.positions(places, part_of(term, 1));
    const Expr pixel = read(input, joined({batch, (group * channels) + term[0]}, positions));
    const Expr weight = read(filter, joined({(group * features) + feature}, term));
    return reduce(Reduction::Sum, terms, choose(window.is_inside(positions), pixel, 0) * weight);
  };
  const Indices shape = joined({input.shape[0], filter.shape[0]}, window.outputs());
  if (groups == 1 || features == 1) {
    return graph.define(type, shape, [&](const Indices& at) {
      return groups == 1 ? sum(at[0], 0, at[1], part_of(at, 2))
                         : sum(at[0], at[1], 0, part_of(at, 2));
    });
  }
  const Indices grouped = joined({input.shape[0], groups, features}, window.outputs());
  const auto rule = [&](const Indices& at) { return sum(at[0], at[1], at[2], part_of(at, 3)); };
  return graph.reshape(graph.define(type, grouped, rule), shape);
}

Buffer spread(Graph& graph, const Buffer& x, const Buffer& filter, const Window& window,
              std::int64_t groups) {
  const Index channels = share_of(filter.shape[0], groups);
  const std::vector<Range> terms = graph.new_ranges(joined(window.taps(), {channels}));
  const Indices grouped = joined({x.shape[0], groups, filter.shape[1]}, window.outputs());
  const Buffer sums = graph.define(compute_type(x.type), grouped, [&](const Indices& at) {
    const Indices taps = part_of(indices_of(terms), 0, window.axes.size());
    const Index channel = (at[1] * channels) + index_of(terms.back());
    Indices source{at[0], channel};
    Expr exists = truth(true);
    for (std::size_t number = 0; number < taps.size(); ++number) {
      const auto [position, is_there] =
          source_of(window.axes[number], at[3 + number], taps[number]);
      source.push_back(position);
      exists = both(exists, is_there);
    }
    const Expr product = read(x, source) * read(filter, joined({channel, at[2]}, taps));
    return reduce(Reduction::Sum, terms, choose(exists, product, 0));
  });
  const Indices shape = joined({x.shape[0], filter.shape[1] * groups}, window.outputs());
  return graph.reshape(sums, shape);
}

}  // namespace dojo::graph

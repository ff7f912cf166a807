#include "core/graph/windows.h"

namespace dojo::graph {
namespace {

/// Each is a kernel to compile.
constexpr std::int64_t kMostPhases = 8;

/// How one remainder's outputs are found along an axis. Its tap `t` is `last_tap - stride * t`.
struct PhaseAxis {
  WindowAxis window;
  std::int64_t last_tap = 0;
};

PhaseAxis phase_of(const WindowAxis& axis, std::int64_t remainder) {
  const std::int64_t reach = remainder + axis.pad_before.as_constant().value();
  const std::int64_t first_tap = floor_mod(reach, axis.stride);
  const std::int64_t taps =
      floor_div(axis.taps.as_constant().value() - first_tap + axis.stride - 1, axis.stride);
  const Index padding = ((taps - 1) * axis.dilation) - floor_div(reach, axis.stride);
  return {
      {axis.input, taps, 1, axis.dilation, padding, padding, ceil_div(axis.output, axis.stride)},
      first_tap + (axis.stride * (taps - 1))};
}

/// Nothing if no tap reaches that phase.
std::optional<Buffer> spread_phase(Graph& graph, const Buffer& x, const Buffer& filter,
                                   const Window& window, std::int64_t groups,
                                   const std::vector<std::int64_t>& remainders) {
  Window own;
  std::vector<std::int64_t> last_taps;
  for (std::size_t number = 0; number < remainders.size(); ++number) {
    const PhaseAxis phase = phase_of(window.axes[number], remainders[number]);
    if (phase.window.taps == 0) return std::nullopt;
    own.axes.push_back(phase.window);
    last_taps.push_back(phase.last_tap);
  }
  const Index channels = share_of(filter.shape[0], groups);
  const Index features = filter.shape[1];
  const Indices shape = joined({features * groups, channels}, own.taps());
  const Buffer turned = graph.define(filter.type, shape, [&](const Indices& at) {
    Indices source{(floor_div(at[0], features) * channels) + at[1], floor_mod(at[0], features)};
    for (std::size_t number = 0; number < last_taps.size(); ++number) {
      source.push_back(last_taps[number] - (at[2 + number] * window.axes[number].stride));
    }
    return read(filter, source);
  });
  return correlated(graph, x, turned, own, groups, compute_type(x.type));
}

}  // namespace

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

std::optional<Buffer> spread_in_phases(Graph& graph, const Buffer& x, const Buffer& filter,
                                       const Window& window, std::int64_t groups) {
  std::int64_t count = 1;
  for (const WindowAxis& axis : window.axes) {
    count *= axis.stride;
    const bool is_fixed = axis.taps.as_constant() && axis.pad_before.as_constant();
    if (!is_fixed || (axis.stride > 1 && axis.dilation > 1) || count > kMostPhases)
      return std::nullopt;
  }
  std::map<std::vector<std::int64_t>, Buffer> phases;
  for (std::int64_t phase = 0; phase < count; ++phase) {
    std::vector<std::int64_t> remainders;
    std::int64_t rest = phase;
    for (const WindowAxis& axis : window.axes) {
      remainders.push_back(rest % axis.stride);
      rest /= axis.stride;
    }
    if (const auto sums = spread_phase(graph, x, filter, window, groups, remainders))
      phases[remainders] = *sums;
  }
  const Indices shape = joined({x.shape[0], filter.shape[1] * groups}, window.outputs());
  return graph.define(compute_type(x.type), shape, [&](const Indices& at) {
    Expr value = number(0, compute_type(x.type));
    for (const auto& [remainders, sums] : phases) {
      Indices source = at;
      Expr is_its_own = truth(true);
      for (std::size_t number = 0; number < remainders.size(); ++number) {
        const Index stride = window.axes[number].stride;
        source[2 + number] = floor_div(at[2 + number], stride);
        is_its_own = both(is_its_own, same(floor_mod(at[2 + number], stride), remainders[number]));
      }
      value = choose(is_its_own, read(sums, source), value);
    }
    return value;
  });
}

}  // namespace dojo::graph

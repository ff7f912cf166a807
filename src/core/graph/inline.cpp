#include <algorithm>
#include <ranges>

#include "core/graph/passes.h"
#include "core/graph/simplify.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// In nodes. A value that is read twice doubles as it is inlined.
constexpr int kLargestFormula = 200;

bool tests_data(const Use& use) {
  return std::ranges::any_of(
      use.guards, [](const Guard& guard) { return !buffers_read(guard.condition).empty(); });
}

class Inliner {
 public:
  explicit Inliner(Graph& graph)
      : graph_(graph), readers_(readers_in(graph)), pinned_(pinned_tensors(graph)) {}

  void run() {
    const std::vector<std::string> order = graph_.live_tensors();
    for (const std::string& name : order | std::views::reverse) {
      const bool is_live = pinned_.contains(name) || !readers_[name].empty();
      if (!is_live || !graph_.node(name).as<Formula>()) continue;
      while (absorb_one(name)) {
      }
    }
  }

 private:
  bool absorb_one(const std::string& name) {
    const Node& reader = graph_.node(name);
    const std::vector<Use> reads = reads_in(reader);
    // Element-wise work goes first, so that all the paths from a product have met.
    for (const bool takes_heavy : {false, true}) {
      for (const Use& use : reads) {
        const Node& source = graph_.node(use.access.buffer);
        if (!is_private(source, reader, use, reads)) continue;
        const Expr& value = source.as<Formula>()->value;
        const auto copies = std::ranges::count(reads, use.access, &Use::access);
        if (!has_reduction(value)) {
          if (size_of(reader.as<Formula>()->value) + (copies * size_of(value)) > kLargestFormula)
            continue;
          if (gathers(source) && !has_reduction(reader.as<Formula>()->value))
            graph_.node(name).layer = source.layer;
          replace(name, use.access, value_at(source, use.access.subscripts));
          return true;
        }
        if (!takes_heavy || !heavy_reduction(source) || tests_data(use) ||
            has_reduction(reader.as<Formula>()->value)) {
          continue;
        }
        if (copies == 1) {
          graph_.node(name).layer = source.layer;
          replace(name, use.access, value_at(source, use.access.subscripts));
          return true;
        }
        if (use.guards.empty() && restate(source, reader, use.access)) return true;
      }
    }
    return false;
  }

  /// Whether the reader alone reads the source, at one place, and outside any reduction.
  bool is_private(const Node& source, const Node& reader, const Use& use,
                  const std::vector<Use>& reads) {
    const std::string& name = source.buffer.name;
    const auto is_alike = [&](const Use& other) {
      return other.access.buffer != name ||
             (other.access == use.access && other.ranges == use.ranges);
    };
    return source.as<Formula>() && source.is_constant == reader.is_constant &&
           !pinned_.contains(name) && readers_[name].size() == 1 &&
           use.ranges.size() == reader.buffer.shape.size() && reads_each_once(use) &&
           std::ranges::all_of(reads, is_alike);
  }

  /// A product that its reader uses several times stays apart, but takes on the reader's axes.
  bool restate(const Node& source, const Node& reader, const Access& access) {
    const Indices& shape = reader.buffer.shape;
    const Indices axes = indices_of(axes_of(shape));
    if (source.buffer.shape == shape || !restated_.insert(reader.buffer.name).second) return false;
    graph_.start_layer(source.layer);
    const Buffer restated = graph_.define(source.buffer.type, shape, [&](const Indices&) {
      return value_at(source, access.subscripts);
    });
    for (const std::string& operand : sources_of(graph_.node(restated.name))) {
      readers_[operand].insert(restated.name);
    }
    replace(reader.buffer.name, access, read(restated, axes));
    while (absorb_one(restated.name)) {
    }
    return true;
  }

  void replace(const std::string& name, const Access& access, const Expr& value) {
    const Names before = sources_of(graph_.node(name));
    graph_.redefine(name, rewrite(graph_.node(name).as<Formula>()->value, [&](const Expr& part) {
                      return part.as<Load>() && part.as<Load>()->access == access ? value : part;
                    }));
    const Names after = sources_of(graph_.node(name));
    for (const std::string& source : after) {
      readers_[source].insert(name);
      if (const auto* view = graph_.node(source).as<View>()) pinned_.insert(view->base);
    }
    for (const std::string& source : before) {
      if (!after.contains(source)) forget(source, name);
    }
  }

  void forget(const std::string& source, const std::string& reader) {
    Names& readers = readers_[source];
    if (readers.erase(reader) == 0 || !readers.empty() || pinned_.contains(source)) return;
    for (const std::string& earlier : sources_of(graph_.node(source))) {
      forget(earlier, source);
    }
  }

  Graph& graph_;
  Readers readers_;
  Names pinned_;
  Names restated_;
};

}  // namespace

void inline_formulas(Graph& graph) {
  // A view that is read through in one round frees its base for the next.
  for (std::size_t before = 0; before != graph.live_tensors().size();) {
    before = graph.live_tensors().size();
    Inliner(graph).run();
  }
}

}  // namespace dojo::graph

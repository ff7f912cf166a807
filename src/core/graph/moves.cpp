#include "core/graph/moves.h"

#include <algorithm>
#include <charconv>

#include "core/graph/structure.h"
#include "core/ir/spelling.h"
#include "core/model/names.h"
#include "support/suggest.h"

namespace dojo::graph {
namespace {

Indices with_last(Indices indices, std::size_t dimension) {
  const auto moved = indices.begin() + static_cast<std::ptrdiff_t>(dimension);
  std::rotate(moved, moved + 1, indices.end());
  return indices;
}

void put_axis_last(Graph& graph, const std::string& name, std::size_t dimension,
                   const Names& readers) {
  Node& node = graph.node(name);
  const Indices old_axes = with_last(indices_of(axes_of(node.buffer.shape)), dimension);
  Substitution places;
  for (std::size_t now = 0; now < old_axes.size(); ++now) {
    places[*old_axes[now].as_variable()] = axis(now);
  }
  node.buffer.shape = with_last(node.buffer.shape, dimension);
  node.definition = Formula{substitute(node.as<Formula>()->value, places)};
  for (const std::string& reader : readers) {
    Expr& value = std::get<Formula>(graph.node(reader).definition).value;
    value = rewrite(value, [&](const Expr& part) {
      const auto* load = part.as<Load>();
      if (!load || load->access.buffer != name) return part;
      return read(node.buffer, with_last(load->access.subscripts, dimension));
    });
  }
}

[[noreturn]] void refuse(const Move& move, const std::string& reason) {
  throw Refusal(fmt::format("cannot {}: {}", to_text(move), reason));
}

}  // namespace

GraphPlayer::GraphPlayer(Graph& graph)
    : graph_(graph),
      order_(graph.live_tensors()),
      readers_(readers_in(graph)),
      pinned_(pinned_tensors(graph)) {
  NamePool pool;
  for (const std::string& tensor : order_) {
    const Node& node = graph.node(tensor);
    // Constants come and go with their values, and must not shift the others' numbers.
    const std::string own =
        node.label.empty() ? as_identifier(node.layer) + (node.is_constant ? ".constant" : ".part")
                           : node.label;
    labels_[tensor] = pool.take(own);
    labelled_[labels_[tensor]] = tensor;
  }
}

std::optional<std::string> GraphPlayer::reason_to_stay(const std::string& tensor) const {
  const Node& node = graph_.node(tensor);
  if (node.is_constant) return "it is constant";
  if (node.as<Given>()) return "it is an input";
  if (!node.as<Formula>()) return "it is a reshaped view, or comes from a kernel that stays whole";
  if (pinned_.contains(tensor))
    return "it is an output, is reshaped, or is passed to a kernel that stays whole";
  return std::nullopt;
}

std::optional<std::string> GraphPlayer::reason_not_to_fuse(const std::string& tensor) const {
  if (auto reason = reason_to_stay(tensor)) return reason;
  if (fused_into_.contains(tensor)) return "it is fused already";
  const Names& readers = readers_of(tensor);
  for (const std::string& reader : readers) {
    if (result_with(reader) != result_with(*readers.begin())) {
      return fmt::format("{} and {} read it, in different kernels", labels_.at(*readers.begin()),
                         labels_.at(reader));
    }
    // A temporary would lose the dimensions of 1 that such a subscript is tested against.
    for (const Use& use : reads_in(graph_.node(reader))) {
      if (use.access.buffer == tensor && std::ranges::any_of(use.access.subscripts, reads_data)) {
        return fmt::format("{} reads it at subscripts that come from data", labels_.at(reader));
      }
    }
  }
  return std::nullopt;
}

const std::string& GraphPlayer::result_with(const std::string& tensor) const {
  const std::string* result = &tensor;
  while (fused_into_.contains(*result)) {
    result = &fused_into_.at(*result);
  }
  return *result;
}

void GraphPlayer::play(const Move& move) {
  const bool is_layout = move.kind == "layout";
  if (!is_layout && move.kind != "fuse") {
    throw Refusal(
        fmt::format("there is no move {} on a model; its moves are fuse and layout", move.kind));
  }
  if (move.arguments.size() != (is_layout ? 2U : 1U))
    refuse(move, is_layout ? "it takes TENSOR AXIS" : "it takes TENSOR");
  const auto tensor = labelled_.find(move.arguments[0]);
  if (tensor == labelled_.end()) {
    std::vector<std::string> labels;
    for (const std::string& each : order_) {
      labels.push_back(labels_.at(each));
    }
    refuse(move, "there is no such tensor, or it has been written into its reader" +
                     did_you_mean(move.arguments[0], labels));
  }
  if (!is_layout) return fuse(tensor->second);
  const std::string& word = move.arguments[1];
  std::size_t dimension = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), dimension);
  if (error != std::errc() || end != word.data() + word.size())
    refuse(move, "an axis is a whole number, counted from 0");
  lay_out(tensor->second, dimension);
}

void GraphPlayer::lay_out(const std::string& tensor, std::size_t dimension) {
  const std::size_t rank = graph_.node(tensor).buffer.shape.size();
  record({"layout", {labels_.at(tensor), std::to_string(dimension)}},
         dimension < rank ? reason_to_stay(tensor)
                          : fmt::format("its axes are counted from 0, and it has {}", rank));
  put_axis_last(graph_, tensor, dimension, readers_of(tensor));
}

void GraphPlayer::fuse(const std::string& tensor) {
  record({"fuse", {labels_.at(tensor)}}, reason_not_to_fuse(tensor));
  fused_into_.emplace(tensor, result_with(*readers_of(tensor).begin()));
}

void GraphPlayer::record(const Move& move, const std::optional<std::string>& objection) {
  if (objection) refuse(move, *objection);
  schedule_.push_back(move);
}

std::vector<Group> GraphPlayer::groups() const {
  std::map<std::string, Group> members;
  std::vector<Group> groups;
  for (const std::string& tensor : order_) {
    const Node& node = graph_.node(tensor);
    if (!node.as<Formula>() && !node.as<Procedure>() && !node.as<Invoked>()) continue;
    members[result_with(tensor)].push_back(tensor);
    if (!fused_into_.contains(tensor)) groups.push_back(std::move(members.at(tensor)));
  }
  return groups;
}

}  // namespace dojo::graph

#include "core/graph/moves.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include "core/graph/structure.h"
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

/// Has some tensors, which are one formula or all that one call leaves, read a copy of a source.
void redirect(Graph& graph, const Names& readers, const std::string& source, const Buffer& copy) {
  if (auto* formula = std::get_if<Formula>(&graph.node(*readers.begin()).definition)) {
    formula->value = rewrite(formula->value, [&](const Expr& part) {
      const auto* load = part.as<Load>();
      return load && load->access.buffer == source ? read(copy, load->access.subscripts) : part;
    });
    return;
  }
  auto call = std::make_shared<Invocation>(*graph.node(*readers.begin()).as<Invoked>()->invocation);
  std::ranges::replace(call->given, source, copy.name);
  for (const std::string& left : call->left) {
    if (!left.empty()) graph.node(left).definition = Invoked{call};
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
  for (const std::string& tensor : order_) {
    const Node& node = graph.node(tensor);
    // Constants come and go with their values, and must not shift the others' numbers.
    const std::string own =
        node.label.empty() ? as_identifier(node.layer) + (node.is_constant ? ".constant" : ".part")
                           : node.label;
    add_label(tensor, own);
  }
}

void GraphPlayer::add_label(const std::string& tensor, const std::string& wanted) {
  labels_[tensor] = label_pool_.take(wanted);
  labelled_[labels_[tensor]] = tensor;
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

const std::string& GraphPlayer::tensor_in(const Move& move, std::size_t argument) const {
  const auto tensor = labelled_.find(move.arguments[argument]);
  if (tensor != labelled_.end()) return tensor->second;
  std::vector<std::string> labels;
  for (const std::string& each : order_) {
    labels.push_back(labels_.at(each));
  }
  refuse(move, fmt::format("there is no such tensor{}, or it has been written into its reader{}",
                           argument == 0 ? "" : " as " + move.arguments[argument],
                           did_you_mean(move.arguments[argument], labels)));
}

void GraphPlayer::play(const Move& move) {
  const std::map<std::string, std::vector<std::string>> usages{
      {"fuse", {"TENSOR"}}, {"layout", {"TENSOR", "AXIS"}}, {"recompute", {"TENSOR", "READER"}}};
  if (!usages.contains(move.kind)) {
    throw Refusal(fmt::format(
        "there is no move {} on a model; its moves are fuse, layout and recompute", move.kind));
  }
  if (move.arguments.size() != usages.at(move.kind).size())
    refuse(move, fmt::format("it takes {}", fmt::join(usages.at(move.kind), " ")));
  const std::string tensor = tensor_in(move, 0);
  if (move.kind == "fuse") return fuse(tensor);
  if (move.kind == "recompute") return recompute(tensor, tensor_in(move, 1));
  const std::string& word = move.arguments[1];
  std::size_t dimension = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), dimension);
  if (error != std::errc() || end != word.data() + word.size())
    refuse(move, "an axis is a whole number, counted from 0");
  lay_out(tensor, dimension);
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

Names GraphPlayer::computed_with(const std::string& reader) const {
  const auto* invoked = graph_.node(reader).as<Invoked>();
  if (invoked == nullptr) return {reader};
  Names live;
  for (const std::string& left : invoked->invocation->left) {
    if (labels_.contains(left)) live.insert(left);
  }
  return live;
}

std::optional<std::string> GraphPlayer::reason_not_to_recompute(const std::string& tensor,
                                                                const std::string& reader) const {
  const Node& node = graph_.node(tensor);
  if (node.is_constant || !node.as<Formula>()) return reason_to_stay(tensor);
  if (fused_into_.contains(tensor)) return "it is fused already";
  for (const std::string& source : sources_of(node)) {
    if (fused_into_.contains(source))
      return fmt::format("it reads {}, which is fused into its kernel", labels_.at(source));
  }
  const auto readers = readers_.find(tensor);
  if (readers == readers_.end() || !readers->second.contains(reader))
    return fmt::format("{} does not read it", labels_.at(reader));
  if (!graph_.node(reader).as<Formula>() && !graph_.node(reader).as<Invoked>())
    return fmt::format("{} is a reshaped view, or a scatter", labels_.at(reader));
  if (readers->second == computed_with(reader)) return "nothing else reads it";
  return std::nullopt;
}

void GraphPlayer::recompute(const std::string& tensor, const std::string& reader) {
  record({"recompute", {labels_.at(tensor), labels_.at(reader)}},
         reason_not_to_recompute(tensor, reader));
  const Node& original = graph_.node(tensor);
  graph_.start_layer(original.layer);
  Node& copy = graph_.node(graph_.add_given(original.buffer.type, original.buffer.shape).name);
  copy.definition = original.definition;
  const std::string& name = copy.buffer.name;
  add_label(name, labels_.at(tensor) + ".again");
  for (const std::string& source : sources_of(copy)) {
    readers_.at(source).insert(name);
  }

  const Names moved = readers_[name] = computed_with(reader);
  std::erase_if(readers_.at(tensor), [&](const std::string& each) { return moved.contains(each); });
  if (graph_.node(reader).as<Invoked>()) pinned_.insert(name);
  redirect(graph_, moved, tensor, copy.buffer);
  // As late as it can be, which is what saves the memory.
  order_.insert(std::ranges::find_first_of(order_, moved), name);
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

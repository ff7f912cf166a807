// The moves on a whole graph, which choose layouts and what each kernel computes.
//
//     layout TENSOR AXIS         puts that axis last in memory
//     fuse TENSOR                computes it in the kernel that reads it
//     recompute TENSOR READER    computes it again for that reader, as TENSOR.again
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "core/ir/spelling.h"
#include "core/moves/move.h"

namespace dojo::graph {

/// The tensors of one kernel. The last is its result, and only its members read the others.
using Group = std::vector<std::string>;

/// A graph whose tensors are settled, and the moves that have been played on it.
class GraphPlayer {
 public:
  explicit GraphPlayer(Graph& graph);

  const Graph& graph() const { return graph_; }
  /// The live tensors, each after its sources.
  const std::vector<std::string>& order() const { return order_; }
  const Names& readers_of(const std::string& tensor) const { return readers_.at(tensor); }
  /// It is in the tensors' labels.
  const Schedule& schedule() const { return schedule_; }

  /// Why the tensor must stay in memory as it is, if it must.
  std::optional<std::string> reason_to_stay(const std::string& tensor) const;
  std::optional<std::string> reason_not_to_fuse(const std::string& tensor) const;
  /// The result of the kernel that computes the tensor.
  const std::string& result_with(const std::string& tensor) const;

  /// These throw a Refusal.
  void play(const Move& move);
  void lay_out(const std::string& tensor, std::size_t dimension);
  void fuse(const std::string& tensor);
  void recompute(const std::string& tensor, const std::string& reader);

  /// Every tensor that is computed at run time, in groups that come in an order in which they can
  /// run.
  std::vector<Group> groups() const;

 private:
  const std::string& tensor_in(const Move& move, std::size_t argument) const;
  std::optional<std::string> reason_not_to_recompute(const std::string& tensor,
                                                     const std::string& reader) const;
  /// The reader, with the other tensors that the same call leaves.
  Names computed_with(const std::string& reader) const;
  void add_label(const std::string& tensor, const std::string& wanted);
  void record(const Move& move, const std::optional<std::string>& objection);

  Graph& graph_;
  std::vector<std::string> order_;
  Readers readers_;
  Names pinned_;
  NamePool label_pool_;
  std::map<std::string, std::string> labels_;
  std::map<std::string, std::string> labelled_;
  std::map<std::string, std::string> fused_into_;
  Schedule schedule_;
};

}  // namespace dojo::graph

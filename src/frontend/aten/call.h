// One node, as the code that imports its operator sees it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/tensors.h"
#include "support/json.h"

namespace dojo::aten {

using namespace graph;  // NOLINT(*-using-namespace): operators are written in its terms.

using Numbers = std::vector<std::int64_t>;
using Tensors = std::map<std::string, Buffer>;

/// Under PyTorch's name for it.
Buffer declared_tensor(const Json& description);

/// Arguments go by their names in the operator's schema. One of the wrong kind is an Error.
class Call {
 public:
  Call(Graph& graph, const Json& node, Tensors& tensors);

  Graph& graph;

  /// The overload has the argument, and it is not None.
  bool has(const std::string& name);
  bool is_tensor(const std::string& name);
  std::string name_at(std::size_t position) const;

  const Buffer& tensor(const std::string& name);
  /// The same, but a scalar is a vector of one, as it is to operators that take an axis.
  Buffer at_least_vector(const std::string& name);
  /// Nothing stands for None.
  std::vector<std::optional<Buffer>> tensors(const std::string& name);
  /// A tensor's element, broadcast, or else a number; in the type that `type` computes as.
  Expr element(const std::string& name, Type type, const Indices& at = {});

  Index size(const std::string& name);
  Indices sizes(const std::string& name);
  std::int64_t integer(const std::string& name);
  Numbers integers(const std::string& name);
  /// A list of one stands for the same along each of `count` axes.
  Numbers integers(const std::string& name, std::size_t count);
  std::size_t axis(const std::string& name, std::size_t rank) {
    return axis_at(integer(name), rank);
  }
  /// Nothing unless it is a number that is known now.
  std::optional<double> known_number(const std::string& name);
  double real(const std::string& name);
  /// These give false and "" for what it does not have.
  bool flag(const std::string& name);
  std::string text(const std::string& name);
  /// Says that arguments add nothing to what the results' shapes say.
  void ignore(const Names& names) { consulted_.insert(names.begin(), names.end()); }

  /// Of a result.
  Type type(std::size_t result = 0) const { return results_.at(result).value().type; }
  const Indices& shape(std::size_t result = 0) const { return results_.at(result).value().shape; }
  bool wants(std::size_t result) const { return result < results_.size() && results_[result]; }
  std::size_t result_count() const { return results_.size(); }
  /// That of the first two arguments, under PyTorch's promotion.
  Type promoted_type() const;

  /// It is converted and reshaped as the result needs.
  void give(const Buffer& tensor, std::size_t result = 0);
  void give(const ElementRule& rule, std::size_t result = 0);

  /// Fails if an argument that is not at its default was never consulted, since it may change the
  /// meaning, or if a result was not given.
  void finish() const;

 private:
  const Json& argument(const std::string& name);

  const Json& node_;
  Tensors& tensors_;
  std::vector<std::optional<Buffer>> results_;
  Names consulted_;
  std::set<std::size_t> given_;
};

/// Bools are counted as integers.
inline Type arithmetic_type(Type type) { return type == Type::Bool ? Type::I32 : type; }

}  // namespace dojo::aten

// Turns programs into vectors, from which an agent learns what moves are worth.
#pragma once

#include "tune/learn/endpoint.h"
#include "tune/learn/state_graph.h"

namespace dojo::learn {

class Encoder {
 public:
  virtual ~Encoder() = default;
  /// One for each candidate, all of one length, with numbers of about 1 in size.
  virtual std::vector<Embedding> embed(const search::Batch& candidates,
                                       const search::Stop& stop) = 0;
};

/// It counts the work under each kind of mark and stride, and asks the cost model.
std::unique_ptr<Encoder> make_structure_encoder(const search::Problem& problem);

/// It has a language model embed the text, in parts that fit the model's context.
std::unique_ptr<Encoder> make_language_encoder(const search::Problem& problem,
                                               const Endpoint& endpoint);

inline std::unique_ptr<Encoder> make_encoder(const search::Problem& problem,
                                             const std::optional<Endpoint>& endpoint) {
  return endpoint ? make_language_encoder(problem, *endpoint) : make_structure_encoder(problem);
}

/// What a policy knows its encoder by.
inline std::string encoder_name(const std::optional<Endpoint>& endpoint) {
  if (!endpoint) return "structure";
  return endpoint->model().empty() ? "language" : "language:" + endpoint->model();
}

}  // namespace dojo::learn

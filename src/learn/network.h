// The agent's network: network.dojo, compiled and differentiated by Dojo itself.
#pragma once

#include "learn/embedding.h"
#include "run/check/random.h"
#include "run/library.h"

namespace dojo::learn {

class Network {
 public:
  /// It starts by expecting no gain from anything.
  Network(std::size_t width, check::Random& random);

  std::vector<float> gains(const std::vector<Embedding>& rows) const;
  /// One step down the Huber loss.
  void train(const std::vector<Embedding>& rows, const std::vector<float>& wanted);
  void take_weights_of(const Network& other);

 private:
  struct Weights {
    Array values;
    Array mean_slope;
    Array mean_square;
  };

  Arguments arguments_for(const std::vector<Embedding>& rows) const;

  std::int64_t width_;
  std::map<std::string, Weights> weights_;
  int steps_ = 0;
};

}  // namespace dojo::learn

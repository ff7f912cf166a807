// The agent's network: network.dojo, compiled and differentiated by Dojo itself.
#pragma once

#include "backend/run/check/random.h"
#include "backend/run/library.h"
#include "tune/learn/state_graph.h"

namespace dojo::learn {

/// The parameters of network.dojo, by name, each in row-major order.
using Weights = std::map<std::string, std::vector<float>>;

/// Its input is an `f32` matrix, with a row for each action. Copies share their weights.
class Network {
 public:
  /// It starts by expecting no gain from anything.
  Network(std::size_t width, check::Random& random);
  /// Fails unless the weights are all there, and fit one another.
  explicit Network(const Weights& weights);

  std::size_t width() const { return width_; }
  Weights weights() const;
  std::vector<float> gains(const Array& rows) const;
  /// One step down the Huber loss.
  void train(const Array& rows, const std::vector<float>& wanted);

 private:
  struct Layer {
    Array values;
    Array mean_slope;
    Array mean_square;
  };

  explicit Network(std::size_t width);
  Arguments arguments_for(const Array& rows) const;

  std::size_t width_;
  std::map<std::string, Layer> layers_;
  int steps_ = 0;
};

}  // namespace dojo::learn

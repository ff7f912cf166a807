// A checkpoint as a Dojo model, and that model compiled.
#pragma once

#include <span>
#include <vector>

#include "apps/language/architecture.h"
#include "apps/language/cache.h"
#include "apps/language/tensors.h"
#include "apps/tokenizer/tokenizer.h"
#include "dojo/model.h"

namespace dojo::language {

using tokenizer::Token;

/// So many rows of a prompt go through the layers at once.
inline constexpr std::int64_t kChunkRows = 512;

/// All that a build takes. Making it reads no weights.
struct Blueprint {
  Architecture architecture;
  Model model;
  /// The settings' own, with typical sizes.
  Options options;
  Type cache_type = Type::F32;
  std::int64_t context = 0;
  NamedTensors tensors;
};

Blueprint blueprint_of(const checkpoint::Checkpoint& checkpoint, const Settings& settings);

/// Fails on a token outside the vocabulary, and on more than the context holds.
void require_fit(std::span<const Token> tokens, const Blueprint& blueprint);

/// The tokens of one call, which may be of any sequences and positions.
struct Rows {
  std::vector<std::int64_t> tokens;
  std::vector<std::int64_t> slots;
  std::vector<std::int64_t> positions;
  /// The rows whose logits are wanted.
  std::vector<std::int64_t> wanted;

  void add(std::span<const Token> more, std::int64_t slot, std::int64_t first_position);
  std::int64_t size() const { return std::ssize(tokens); }
  /// A decoder's arguments: the cache's arrays, and then these four lists.
  std::vector<Tensor> arguments(const Cache& cache) const;
};

class Network {
 public:
  explicit Network(Blueprint blueprint);

  const Blueprint& blueprint() const { return blueprint_; }
  const Architecture& architecture() const { return blueprint_.architecture; }
  std::int64_t context() const { return blueprint_.context; }
  const Kernel& kernel() const { return kernel_; }

  /// Multiplications and additions, where a token sees `seen` others and one in `per_logits` gets
  /// logits.
  double operations_per_token(std::int64_t seen, std::int64_t per_logits) const;

  Cache new_cache(std::int64_t slots, std::int64_t length) const;
  /// The cache must hold each row's earlier positions, unless they are among the rows. It writes
  /// the vocabulary's logits for each row that is wanted.
  void forward(const Rows& rows, const Cache& cache, float* logits) const;

  /// The logits after each token of one sequence or, of an encoder, each token's vector.
  std::vector<float> outputs(std::span<const Token> tokens) const;
  std::int64_t output_width() const;

 private:
  Blueprint blueprint_;
  Kernel kernel_;
};

}  // namespace dojo::language

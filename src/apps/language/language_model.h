// A checkpoint, compiled, with all that turns text into its tokens and back.
#pragma once

#include <mutex>

#include "apps/language/generator.h"
#include "apps/language/pooling.h"

namespace dojo::language {

/// Any thread may use it. The parts for text are read at first use, so a checkpoint with no
/// tokenizer still gives logits.
class LanguageModel {
 public:
  LanguageModel(checkpoint::Checkpoint checkpoint, const Settings& settings);

  const std::string& name() const { return checkpoint_.name(); }
  const Network& network() const { return network_; }
  const Prompter& prompter();
  Generator& generator();

  /// Of an encoder: one vector for the text. One that is too long is an error, unless it
  /// `truncates`.
  std::vector<float> embed(std::string_view text, bool truncates);

 private:
  checkpoint::Checkpoint checkpoint_;
  Network network_;
  std::recursive_mutex mutex_;
  std::optional<Prompter> prompter_;
  std::optional<Generator> generator_;
  std::optional<Pooling> pooling_;
};

}  // namespace dojo::language

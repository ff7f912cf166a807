#include "apps/language/language_model.h"

#include "support/error.h"

namespace dojo::language {

LanguageModel::LanguageModel(checkpoint::Checkpoint checkpoint, const Settings& settings)
    : checkpoint_(std::move(checkpoint)), network_(blueprint_of(checkpoint_, settings)) {}

const Prompter& LanguageModel::prompter() {
  const std::lock_guard lock(mutex_);
  return prompter_ ? *prompter_ : prompter_.emplace(checkpoint_);
}

Generator& LanguageModel::generator() {
  const std::lock_guard lock(mutex_);
  return generator_ ? *generator_ : generator_.emplace(network_, prompter());
}

std::vector<float> LanguageModel::embed(std::string_view text) {
  const Architecture& architecture = network_.architecture();
  if (!architecture.is_encoder)
    fail("{} generates text; only an encoder such as BERT embeds it", name());
  std::unique_lock lock(mutex_);
  const Pooling pooling = pooling_ ? *pooling_ : pooling_.emplace(checkpoint_);
  lock.unlock();
  return pooling.pool(network_.outputs(prompter().of_text(text)), architecture.width);
}

}  // namespace dojo::language

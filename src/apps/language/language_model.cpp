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

std::vector<float> LanguageModel::embed(std::string_view text, bool truncates) {
  const Architecture& architecture = network_.architecture();
  if (!architecture.is_encoder)
    fail("{} generates text; only an encoder such as BERT embeds it", name());
  std::unique_lock lock(mutex_);
  const Pooling pooling = pooling_ ? *pooling_ : pooling_.emplace(checkpoint_);
  lock.unlock();
  const tokenizer::Tokenizer& tokenizer = prompter().tokenizer();
  const std::int64_t most = std::min(network_.context(), pooling.longest_text());
  const std::int64_t around = std::ssize(tokenizer.with_special_tokens({}));
  std::vector<Token> tokens = tokenizer.encode(text);
  if (std::ssize(tokens) + around > most) {
    if (!truncates)
      fail("the text has {} tokens, and {} takes {}; truncate=True cuts it",
           std::ssize(tokens) + around, name(), most);
    tokens.resize(std::max<std::int64_t>(most - around, 0));
  }
  return pooling.pool(network_.outputs(tokenizer.with_special_tokens(tokens)), architecture.width);
}

}  // namespace dojo::language

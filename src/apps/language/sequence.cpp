#include "apps/language/sequence.h"

#include <algorithm>
#include <utility>

namespace dojo::language {

Sequence::Sequence(Request request, const Language& language)
    : language_(language),
      tokens_(std::move(request.prompt)),
      tokens_left_(request.most_tokens),
      sampler_(request.sampling),
      stops_(std::move(request.stops)),
      decoder_(language.tokenizer, tokens_) {
  if (request.schema) constraint_.emplace(*request.schema, language.vocabulary);
  if (tokens_left_ <= 0) end(Ending::Length);
}

void Sequence::advance(std::span<const float> logits) {
  const Token token = sampler_.choose(logits, constraint_ ? &*constraint_ : nullptr);
  if (std::ranges::count(language_.end_tokens, token) > 0) return end(Ending::Stop);
  tokens_.push_back(token);
  output_.tokens.push_back(token);
  output_.text += stops_.add(decoder_.add(token));
  if (stops_.has_stopped() || (constraint_ && constraint_->is_finished())) return end(Ending::Stop);
  if (--tokens_left_ == 0) return end(Ending::Length);
  if (std::ssize(tokens_) > language_.context) end(Ending::Context);
}

void Sequence::end(Ending ending) {
  if (!stops_.has_stopped()) output_.text += stops_.add(decoder_.finish());
  if (!stops_.has_stopped()) output_.text += stops_.finish();
  output_.ending = ending;
}

Output Sequence::take() {
  return std::exchange(output_, {.ending = output_.ending, .cached_tokens = output_.cached_tokens});
}

}  // namespace dojo::language

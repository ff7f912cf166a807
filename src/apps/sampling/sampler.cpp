#include "apps/sampling/sampler.h"

#include <cmath>

#include "apps/sampling/constraint.h"
#include "support/error.h"

namespace dojo::sampling {

Sampler::Sampler(const Settings& settings) : settings_(settings), random_(settings.seed) {
  if (!std::isfinite(settings.temperature) || settings.temperature < 0) {
    fail("temperature must be a finite number of at least 0, not {}", settings.temperature);
  }
  if (!(settings.top_p >= 0 && settings.top_p <= 1)) {
    fail("top_p must be from 0 to 1, not {}", settings.top_p);
  }
  if (settings.top_k < 0) fail("top_k must be at least 0, not {}", settings.top_k);
}

Token Sampler::choose(std::span<const float> logits, Constraint* constraint) {
  distribution_.assign(logits);
  if (constraint == nullptr) {
    if (distribution_.is_empty()) fail("there is no token to choose: no logit is above -infinity");
    return choose_among_remaining();
  }
  const std::size_t tokens = constraint->vocabulary().size();
  if (logits.size() < tokens) {
    fail("there are {} logits for a vocabulary of {} tokens", logits.size(), tokens);
  }
  const Token token = choose_allowed(*constraint);
  constraint->advance(token);
  return token;
}

Token Sampler::choose_allowed(const Constraint& constraint) {
  // Asking about one token is far cheaper than asking about all.
  if (settings_.temperature == 0) {
    const Token likeliest = distribution_.likeliest();
    if (constraint.allows(likeliest)) return likeliest;
  }
  distribution_.restrict_to(constraint.allowed());
  if (distribution_.is_empty()) {
    fail("there is no token to choose: the JSON is finished, and the model has no end token");
  }
  return choose_among_remaining();
}

Token Sampler::choose_among_remaining() {
  if (settings_.temperature == 0) return distribution_.likeliest();
  distribution_.weigh(settings_.temperature, settings_.top_k);
  if (settings_.top_p == 1) return distribution_.draw(next_fraction());

  // Top-p by rejection, with no sort. A token is in the nucleus if those likelier than it do not
  // fill it. If they do, the whole nucleus is among them, so the next draw is from them alone.
  const double nucleus = settings_.top_p * distribution_.total_weight();
  while (true) {
    const Token token = distribution_.draw(next_fraction());
    distribution_.keep_likelier_than(token);
    const double likelier = distribution_.total_weight();
    if (likelier < nucleus || likelier == 0) return token;
  }
}

double Sampler::next_fraction() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

}  // namespace dojo::sampling

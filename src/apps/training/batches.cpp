#include "apps/training/batches.h"

#include <algorithm>
#include <random>

#include "support/error.h"

namespace dojo::training {
namespace {

constexpr std::int64_t kHeldOutOneIn = 10;

template <class Element>
std::span<Element> elements_of(const Array& array) {
  return {reinterpret_cast<Element*>(array.data()), static_cast<std::size_t>(array.count())};
}

/// A window has one token more than the context, since each target is the next token.
std::vector<std::int64_t> windows_in(const Corpus& corpus, std::int64_t length,
                                     std::int64_t unused = 0) {
  std::vector<std::int64_t> starts;
  for (std::int64_t start = 0; start + length < corpus.size() - unused; start += length) {
    const auto targets = std::span(corpus.is_learnt).subspan(start + 1, length);
    if (std::ranges::count(targets, 1) > 0) starts.push_back(start);
  }
  return starts;
}

void require_tokens(const Corpus& corpus, std::int64_t least, const std::filesystem::path& file,
                    const char* purpose) {
  if (corpus.size() < least)
    fail("{} has {} tokens, and this --context takes at least {}{}", file.string(), corpus.size(),
         least, purpose);
}

}  // namespace

Batch::Batch(BatchShape shape)
    : shape_(shape),
      arrays_{{"tokens", Array::zeros(Type::I64, {shape.rows()})},
              {"positions", language::positions_in(shape)},
              {"targets", Array::zeros(Type::I64, {shape.rows()})},
              {"shares", Array::zeros(Type::F32, {shape.rows()})},
              {"losses", Array::zeros(Type::F32, {shape.rows()})}} {}

void Batch::fill(const Corpus& corpus, std::span<const std::int64_t> starts) {
  const auto tokens = elements_of<std::int64_t>(arrays_.at("tokens"));
  const auto targets = elements_of<std::int64_t>(arrays_.at("targets"));
  const auto shares = elements_of<float>(arrays_.at("shares"));
  counted_ = 0;
  for (std::int64_t row = 0; row < shape_.rows(); ++row) {
    const std::int64_t sequence = row / shape_.length;
    const std::int64_t at = starts[sequence % std::ssize(starts)] + (row % shape_.length);
    const bool counts = sequence < std::ssize(starts) && corpus.is_learnt[at + 1] != 0;
    tokens[row] = corpus.tokens[at];
    targets[row] = corpus.tokens[at + 1];
    shares[row] = counts ? 1 : 0;
    counted_ += counts ? 1 : 0;
  }
  for (float& share : shares) {
    share /= static_cast<float>(counted_);
  }
}

double Batch::total_loss() const {
  const auto losses = elements_of<float>(arrays_.at("losses"));
  const auto shares = elements_of<float>(arrays_.at("shares"));
  double total = 0;
  for (std::size_t row = 0; row < losses.size(); ++row) {
    if (shares[row] > 0) total += losses[row];
  }
  return total;
}

Data::Data(const Recipe& recipe, const Vocabulary& vocabulary)
    : recipe_(recipe), training_(read_corpus(recipe.data, vocabulary)) {
  const std::int64_t window = recipe.context + 1;
  if (recipe.validation.empty()) {
    require_tokens(training_, 2 * window, recipe.data, ", as some are kept for validation");
    validation_ = training_.split_off(std::max(training_.size() / kHeldOutOneIn, window));
  } else {
    validation_ = read_corpus(recipe.validation, vocabulary);
    require_tokens(training_, window, recipe.data, "");
    require_tokens(validation_, window, recipe.validation, "");
  }
  // Where some windows have nothing to learn, a shift would change their number.
  if (!recipe.is_in_order && std::ranges::count(training_.is_learnt, 0) == 0)
    slack_ = std::min(recipe.context - 1, training_.size() - window);
  starts_ = starts_in_epoch(0);
  if (starts_.empty()) fail("{} has only prompts where it is trained on", recipe.data.string());
  if (windows_in(validation_, recipe.context).empty())
    fail("the data for validation has only prompts; give more, or a smaller --context");
}

std::vector<std::int64_t> Data::starts_in_epoch(std::int64_t epoch) const {
  std::vector<std::int64_t> starts = windows_in(training_, recipe_.context, slack_);
  if (recipe_.is_in_order) return starts;
  const std::uint64_t seed = recipe_.options.seed;
  std::seed_seq seeds{seed, seed >> 32U, static_cast<std::uint64_t>(epoch)};
  std::mt19937_64 random(seeds);
  // std::shuffle differs among libraries, and a run may go on under another.
  const auto shift = static_cast<std::int64_t>(random() % (slack_ + 1));
  for (std::size_t at = 0; at < starts.size(); ++at) {
    starts[at] += shift;
    std::swap(starts[at], starts[random() % (at + 1)]);
  }
  return starts;
}

void Data::fill_for_step(std::int64_t step, Batch& batch) {
  const std::int64_t count = std::ssize(starts_);
  std::vector<std::int64_t> chosen;
  for (std::int64_t number = step * recipe_.batch; number < (step + 1) * recipe_.batch; ++number) {
    if (number / count != epoch_) {
      epoch_ = number / count;
      starts_ = starts_in_epoch(epoch_);
    }
    chosen.push_back(starts_[number % count]);
  }
  batch.fill(training_, chosen);
}

std::vector<std::int64_t> Data::validation_starts(std::int64_t tokens) const {
  const std::vector<std::int64_t> all = windows_in(validation_, recipe_.context);
  const std::int64_t count = std::clamp<std::int64_t>(tokens / recipe_.context, 1, std::ssize(all));
  std::vector<std::int64_t> starts;
  starts.reserve(count);
  for (std::int64_t number = 0; number < count; ++number) {
    starts.push_back(all[number * std::ssize(all) / count]);
  }
  return starts;
}

}  // namespace dojo::training

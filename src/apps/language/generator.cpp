#include "apps/language/generator.h"

#include <algorithm>

#include "support/error.h"

namespace dojo::language {
namespace {

std::size_t common_start(const std::vector<Token>& a, const std::vector<Token>& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

const Network& decoder(const Network& network) {
  require_decoder(network.blueprint());
  return network;
}

}  // namespace

void require_decoder(const Blueprint& blueprint) {
  if (blueprint.architecture.is_encoder)
    fail("this model is an encoder: it embeds texts, and generates none");
}

void require_prompt(std::span<const Token> prompt, const Blueprint& blueprint) {
  if (prompt.empty()) fail("the prompt is empty, and this model has no token to start from");
  require_fit(prompt, blueprint);
}

Generator::Generator(const Network& network, const Prompter& prompter, std::int64_t slots)
    : network_(decoder(network)),
      language_{prompter.tokenizer(), prompter.end_tokens(), network.context()},
      cache_(network.new_cache(slots, network.context())),
      slots_(slots) {}

Generator::Id Generator::start(Request request) {
  require_prompt(request.prompt, network_.blueprint());
  const std::lock_guard lock(mutex_);
  if (request.schema && !language_.vocabulary) prepare_vocabulary();
  jobs_.emplace(next_id_, Job{Sequence(std::move(request), language_)});
  return next_id_++;
}

Output Generator::advance(Id id) {
  const std::lock_guard lock(mutex_);
  if (!jobs_.contains(id)) fail("that text has ended");
  Job& job = jobs_.at(id);
  if (!job.sequence.has_news() && !job.failure) step();
  const std::exception_ptr failure = job.failure;
  Output output = job.sequence.take();
  if (job.is_over()) jobs_.erase(id);
  if (failure) std::rethrow_exception(failure);
  return output;
}

void Generator::cancel(Id id) {
  const std::lock_guard lock(mutex_);
  if (jobs_.contains(id)) release(jobs_.at(id));
  jobs_.erase(id);
}

void Generator::step() {
  for (auto& [id, job] : jobs_) {
    if (!job.slot && !job.is_over()) admit(job);
  }
  const std::vector<Share> shares = share_chunk();
  Rows rows;
  for (const Share& share : shares) {
    const std::size_t slot = share.job->slot.value();
    rows.add(share.tokens, static_cast<std::int64_t>(slot), std::ssize(slots_[slot].tokens));
    if (share.is_complete) rows.wanted.push_back(rows.size() - 1);
  }
  const auto width = static_cast<std::size_t>(network_.architecture().vocabulary());
  logits_.resize(rows.wanted.size() * width);
  network_.forward(rows, cache_, logits_.data());

  std::size_t wanted = 0;
  for (const auto& [job, tokens, is_complete] : shares) {
    std::vector<Token>& held = slots_[job->slot.value()].tokens;
    held.insert(held.end(), tokens.begin(), tokens.end());
    try {
      if (is_complete) job->sequence.advance(std::span(logits_).subspan(width * wanted++, width));
    } catch (const Error&) {
      job->failure = std::current_exception();
    }
    if (job->is_over()) release(*job);
  }
}

/// To the free slot that holds the most of its prompt, if any is free.
void Generator::admit(Job& job) {
  const std::vector<Token>& prompt = job.sequence.tokens();
  std::size_t most = 0;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].is_taken) continue;
    const std::size_t shared = common_start(slots_[slot].tokens, prompt);
    if (job.slot && shared <= most) continue;
    job.slot = slot;
    most = shared;
  }
  if (!job.slot) return;
  // The last token is read again, for its logits.
  most = std::min(most, prompt.size() - 1);
  slots_[*job.slot].tokens.resize(most);
  slots_[*job.slot].is_taken = true;
  job.sequence.note_cached(static_cast<std::int64_t>(most));
}

/// Those that are decoding come first, so that a long prompt holds none of them up.
std::vector<Generator::Share> Generator::share_chunk() {
  std::vector<Share> shares;
  std::size_t room = kChunkRows;
  for (const bool takes_decoding : {true, false}) {
    for (auto& [id, job] : jobs_) {
      if (!job.slot || room == 0) continue;
      const auto unread = std::span(job.sequence.tokens()).subspan(slots_[*job.slot].tokens.size());
      if ((unread.size() == 1) != takes_decoding) continue;
      const std::size_t count = std::min(unread.size(), room);
      shares.push_back({&job, unread.first(count), count == unread.size()});
      room -= count;
    }
  }
  return shares;
}

void Generator::release(Job& job) {
  if (job.slot) slots_[*job.slot].is_taken = false;
  job.slot.reset();
}

void Generator::prepare_vocabulary() {
  const tokenizer::Tokenizer& tokenizer = language_.tokenizer;
  std::vector<std::string> bytes(network_.architecture().vocabulary());
  for (std::size_t at = 0; at < std::min(bytes.size(), tokenizer.size()); ++at) {
    const auto token = static_cast<Token>(at);
    if (!tokenizer.is_special(token)) bytes[at] = tokenizer.bytes_of(token);
  }
  std::vector<Token> ends = language_.end_tokens;
  std::erase_if(ends, [&](Token token) { return token < 0 || token >= std::ssize(bytes); });
  language_.vocabulary = std::make_shared<const sampling::Vocabulary>(std::move(bytes), ends);
}

}  // namespace dojo::language

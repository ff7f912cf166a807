// Generates several texts at once. Each call of the model takes one token of every sequence that is
// decoding, and fills the rest of a chunk from the prompts that are waiting.
#pragma once

#include <exception>
#include <map>
#include <mutex>

#include "apps/language/network.h"
#include "apps/language/prompter.h"
#include "apps/language/sequence.h"

namespace dojo::language {

/// So many sequences advance together, and any others wait their turn.
inline constexpr std::int64_t kUsualSlots = 8;

/// These fail as a Generator would, but before the model has been compiled.
void require_decoder(const Blueprint& blueprint);
void require_prompt(std::span<const Token> prompt, const Blueprint& blueprint);

/// Any thread may call it, and whichever is waiting for text advances all the sequences.
class Generator {
 public:
  using Id = std::uint64_t;

  /// The network must outlive it.
  Generator(const Network& network, const Prompter& prompter, std::int64_t slots = kUsualSlots);

  /// Fails on a bad request. A prompt that starts as an earlier sequence did is spared that work.
  Id start(Request request);
  /// Calls the model once, unless the sequence has news already, and returns what that has gained.
  /// After its ending or an error, the id is forgotten.
  Output advance(Id id);
  /// It may have been forgotten.
  void cancel(Id id);

 private:
  struct Job {
    Sequence sequence;
    std::optional<std::size_t> slot;
    std::exception_ptr failure;

    bool is_over() const { return sequence.has_ended() || failure; }
  };

  struct Slot {
    /// The tokens whose keys and values it holds.
    std::vector<Token> tokens;
    bool is_taken = false;
  };

  /// A job's rows in one call.
  struct Share {
    Job* job;
    std::span<const Token> tokens;
    bool is_complete;
  };

  void step();
  void admit(Job& job);
  std::vector<Share> share_chunk();
  void release(Job& job);
  void prepare_vocabulary();

  const Network& network_;
  Language language_;
  Cache cache_;
  std::vector<Slot> slots_;
  /// In the order of their coming.
  std::map<Id, Job> jobs_;
  Id next_id_ = 0;
  std::vector<float> logits_;
  std::mutex mutex_;
};

}  // namespace dojo::language

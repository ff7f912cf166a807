// Reads JSON a byte at a time, and refuses the first byte after which it could not be valid.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "apps/sampling/state.h"

namespace dojo::sampling {

struct Grammar;

/// Numbers states as it meets them and remembers its steps, so that most cost one look-up.
class Matcher {
 public:
  explicit Matcher(std::shared_ptr<const Grammar> grammar);

  StateId start();
  StateId next(StateId from, unsigned char byte) {
    Step& step = steps_[(from * kStepSpacing + byte) % kSteps];
    if (step.from != from || step.byte != byte) {
      step = {from, work_out_next(from, static_cast<char>(byte)), byte};
    }
    return step.to;
  }
  /// Where the end of the text leads.
  StateId end(StateId from);

  bool is_within_utf8(StateId id) const;
  /// Within a string where only the number of characters matters, how many more fit.
  std::optional<std::size_t> room_for_any_text(StateId id) const;

  bool is_crowded() const { return weight_ > most_weight_; }
  /// Gives the state's new number.
  StateId forget_all_but(StateId id);

 private:
  struct Step {
    StateId from = kRefused;
    StateId to = kRefused;
    unsigned char byte = 0;
  };
  static constexpr std::size_t kSteps = std::size_t{1} << 15;
  static constexpr std::size_t kStepSpacing = 263;

  StateId number_of(State state);
  StateId work_out_next(StateId from, char byte);
  StateId read_white_space(const State& state, char byte);
  StateId read_punctuation(const State& state, char byte);
  StateId begin_value(const State& state, char byte);
  StateId read_scalar(const State& state, char byte);
  StateId read_in_quotes(const State& state, char byte);
  StateId end_value(const State& state);

  std::shared_ptr<const Grammar> grammar_;
  std::deque<State> states_;
  std::unordered_multimap<std::size_t, StateId> states_by_hash_;
  std::vector<Step> steps_;
  /// Roughly, the bytes that the states take.
  std::size_t weight_ = 0;
  std::size_t most_weight_;
};

}  // namespace dojo::sampling

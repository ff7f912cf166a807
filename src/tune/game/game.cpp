#include "tune/game/game.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/moves/legal.h"
#include "tune/expert/expert.h"
#include "tune/game/handover.h"

namespace dojo {

Game::Game(GameSetup setup) : referee_(std::move(setup)), position_{referee_.setup().source} {}

const std::vector<Move>& Game::moves() {
  if (!legal_) legal_ = legal_moves(program(), hardware_of(referee_.setup().target));
  return *legal_;
}

void Game::play(const Move& move) { advance_to(after(move)); }

double Game::step(const Move& move) {
  Optimised next = after(move);
  const double before = seconds();
  const double reward = std::log2(before / referee_.seconds(next.program));
  advance_to(std::move(next));
  return reward;
}

void Game::drop(std::size_t place) {
  const Schedule& played = schedule();
  if (place >= played.size()) throw Refusal("no such move has been played");
  Optimised next{setup().source};
  for (std::size_t other = 0; other < played.size(); ++other) {
    if (other == place) continue;
    try {
      next.program = dojo::play(next.program, played[other]).program;
    } catch (const Refusal& refusal) {
      throw Refusal(fmt::format("without '{}', the later move '{}' would be refused: {}",
                                to_text(played[place]), to_text(played[other]), refusal.what()));
    }
    next.schedule.push_back(played[other]);
  }
  advance_to(std::move(next));
}

bool Game::hand_over() {
  Optimised next = expert_position(position_, referee_);
  if (next.program == program()) return false;
  advance_to(std::move(next));
  return true;
}

bool Game::undo() {
  if (earlier_.empty()) return false;
  position_ = std::move(earlier_.back());
  earlier_.pop_back();
  legal_.reset();
  return true;
}

void Game::reset() {
  position_ = {setup().source};
  earlier_.clear();
  legal_.reset();
}

std::optional<Hint> Game::hint() {
  const auto [played, rest] = std::ranges::mismatch(schedule(), hinted_.moves);
  const bool is_following = played == schedule().end() && schedule().size() >= hinted_after_;
  if (is_following && rest != hinted_.moves.end()) {
    return Hint{{rest, hinted_.moves.end()}, hinted_.seconds};
  }
  std::optional<Hint> found = find_hint(program(), moves(), referee_);
  if (found) {
    hinted_after_ = schedule().size();
    hinted_ = *found;
    hinted_.moves.insert(hinted_.moves.begin(), schedule().begin(), schedule().end());
  }
  return found;
}

Optimised Game::after(const Move& move) const {
  Optimised next{dojo::play(program(), move).program, schedule()};
  next.schedule.push_back(move);
  return next;
}

void Game::advance_to(Optimised position) {
  earlier_.push_back(std::exchange(position_, std::move(position)));
  legal_.reset();
}

bool Game::has_loaded(const std::filesystem::path& file) const {
  return std::ranges::any_of(loaded_, [&](const std::filesystem::path& loaded) {
    std::error_code absent;
    return std::filesystem::equivalent(loaded, file, absent);
  });
}

}  // namespace dojo

// Names that moves derive (`c.i.outer`, `b.packed_2`) cannot be rewritten as text, since a user's
// array may be called `outer` too. So both programs play the schedule in lockstep, and names are
// paired by where they stand. This needs no knowledge of any kind of move.
#include "tune/store/translate.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/ir/fingerprint.h"

namespace dojo::store {
namespace {

using Words = std::vector<std::string>;

/// A word may name a statement, an array and several indices at once. This many readings of one
/// move are tried.
constexpr std::size_t kMostReadings = 64;

Words split_at(char separator, const std::string& text) {
  Words words(1);
  for (const char letter : text) {
    if (letter == separator) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  return words;
}

class Dictionary {
 public:
  void pair(const Naming& ours, const std::string& theirs) {
    meanings_[ours.name].push_back({theirs, ours.statement});
  }

  void pair_all(const Outline& ours, const Outline& theirs) {
    for (std::size_t i = 0; i < std::min(ours.namings.size(), theirs.namings.size()); ++i) {
      pair(ours.namings[i], theirs.namings[i].name);
    }
  }

  void learn_new_words(const Dictionary& other) {
    meanings_.insert(other.meanings_.begin(), other.meanings_.end());
  }

  /// The likeliest first: the indices of statements that the context names.
  Words meanings(const std::string& word, const Words& context) const {
    const auto found = meanings_.find(word);
    if (found == meanings_.end()) return {};
    Words meanings;
    for (const bool in_context : {true, false}) {
      for (const Naming& meaning : found->second) {
        const bool fits = (std::ranges::count(context, meaning.statement) > 0) == in_context;
        if (fits && std::ranges::count(meanings, meaning.name) == 0) {
          meanings.push_back(meaning.name);
        }
      }
    }
    return meanings;
  }

 private:
  /// Their name, with our statement.
  std::map<std::string, std::vector<Naming>> meanings_;
};

/// Any word may also stand for itself, as a number or a keyword does.
std::vector<Move> readings_of(const Move& move, const Dictionary& dictionary) {
  std::vector<Move> readings{{move.kind}};
  for (const std::string& word : move.arguments) {
    Words meanings = dictionary.meanings(word, move.arguments);
    if (std::ranges::count(meanings, word) == 0) meanings.push_back(word);
    std::vector<Move> longer;
    for (const std::string& meaning : meanings) {
      for (std::size_t i = 0; i < readings.size() && longer.size() < kMostReadings; ++i) {
        longer.emplace_back(readings[i]).arguments.push_back(meaning);
      }
    }
    readings = std::move(longer);
  }
  return readings;
}

class Lockstep {
 public:
  Lockstep(Program ours, Program theirs) : ours_(std::move(ours)), theirs_(std::move(theirs)) {
    now_.pair_all(outline_of(ours_), outline_of(theirs_));
    ever_ = now_;
  }

  /// Plays the move on our program and its translation on theirs, and returns that.
  Move step(const Move& move) {
    Played played = play(ours_, move);
    const Outline outline = outline_of(played.program);
    Reply reply = reply_to(move, outline);
    if (reply.outline.fingerprint == outline.fingerprint) {
      now_ = {};
      now_.pair_all(outline, reply.outline);
    } else {
      // A bound may simplify another way when names sort differently. Places then prove nothing,
      // but the move still says which names it made.
      for (std::size_t i = 0; i < std::min(played.names.size(), reply.played.names.size()); ++i) {
        now_.pair({played.names[i]}, reply.played.names[i]);
      }
    }
    ever_.learn_new_words(now_);
    ours_ = std::move(played.program);
    theirs_ = std::move(reply.played.program);
    return reply.move;
  }

  /// Of every name that has been in the programs.
  const Dictionary& dictionary() const { return ever_; }

 private:
  struct Reply {
    Move move;
    Played played;
    Outline outline;
  };

  /// The reading that leads to the wanted program, or else the first that is legal.
  Reply reply_to(const Move& move, const Outline& wanted) const {
    std::optional<Reply> legal;
    std::string first_refusal;
    for (const Move& reading : readings_of(move, now_)) {
      try {
        Reply reply{reading, play(theirs_, reading)};
        reply.outline = outline_of(reply.played.program);
        if (reply.outline.fingerprint == wanted.fingerprint) return reply;
        if (!legal) legal = std::move(reply);
      } catch (const Refusal& refusal) {
        if (first_refusal.empty()) first_refusal = refusal.what();
      }
    }
    if (!legal) throw Refusal(first_refusal);
    return *legal;
  }

  Program ours_;
  Program theirs_;
  Dictionary now_;
  Dictionary ever_;
};

/// A name that the schedule never made is guessed from its parts.
std::string guess_word(const std::string& word, const Words& context,
                       const Dictionary& dictionary) {
  if (const Words known = dictionary.meanings(word, context); !known.empty()) return known.front();
  const Words parts = split_at('.', word);
  Words guessed;
  for (const std::string& part : parts) {
    const Words known = dictionary.meanings(part, parts);
    guessed.push_back(known.empty() ? part : known.front());
  }
  return fmt::format("{}", fmt::join(guessed, "."));
}

Choices translate_choices(const Choices& choices, const Dictionary& dictionary) {
  Choices translated;
  for (const auto& [key, value] : choices) {
    const Words context = split_at(' ', key);
    const auto translate_from = [&](std::size_t first, Words words) {
      for (std::size_t i = first; i < words.size(); ++i) {
        words[i] = guess_word(words[i], context, dictionary);
      }
      return fmt::format("{}", fmt::join(words, " "));
    };
    // The first word of a key is its topic.
    translated[translate_from(1, context)] = translate_from(0, split_at(' ', value));
  }
  return translated;
}

}  // namespace

Measurement translate(Measurement measurement, const Program& from, const Program& to) {
  Program renamed = from;
  renamed.name = to.name;
  if (renamed == to) return measurement;
  Lockstep lockstep(from, to);
  for (Move& move : measurement.schedule) {
    move = lockstep.step(move);
  }
  measurement.choices = translate_choices(measurement.choices, lockstep.dictionary());
  return measurement;
}

}  // namespace dojo::store

#include "frontend/notation/schedule_file.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "frontend/notation/source.h"

namespace dojo {
namespace {

constexpr std::string_view kVersionLine = "# Dojo schedule, version ";
constexpr int kScheduleVersion = 1;

struct WrittenWord {
  std::string text;
  Location location;
};

void require_known_version(std::string_view line, int number) {
  if (!line.starts_with(kVersionLine)) return;
  const Location location{number, static_cast<int>(kVersionLine.size()) + 1};
  line.remove_prefix(kVersionLine.size());
  int version = 0;
  std::from_chars(line.data(), line.data() + line.size(), version);
  if (version == kScheduleVersion) return;
  fail_at(location, "this Dojo reads only version {} of the schedule format", kScheduleVersion);
}

/// Refusals quote the words, so they may hold nothing that a terminal would garble or obey.
std::vector<WrittenWord> words_of_line(std::string_view line, int number) {
  line = line.substr(0, line.find('#'));
  std::vector<WrittenWord> words;
  bool is_in_word = false;
  for (Location location{number, 1}; !line.empty(); ++location.column) {
    const std::optional<Character> next = first_character(line);
    if (!next) fail_at(location, "this is not UTF-8 text");
    const bool is_space = next->code == ' ' || next->code == '\t';
    if (!is_space && (next->code < ' ' || (next->code >= 0x7F && next->code <= 0xA0))) {
      fail_at(location, "a move cannot hold the character U+{:04X}", std::uint32_t{next->code});
    }
    if (!is_space && !is_in_word) words.push_back({"", location});
    if (!is_space) words.back().text += line.substr(0, next->bytes);
    is_in_word = !is_space;
    line.remove_prefix(next->bytes);
  }
  return words;
}

/// The argument that a refusal is about, as in `there is no loop c.k`, or else the move's name.
Location place_of_fault(const Refusal& refusal, const std::vector<WrittenWord>& words) {
  const std::string_view whole = refusal.what();
  const std::string_view message = whole.substr(0, whole.find("; "));
  const auto is_blamed = [&](const WrittenWord& word) {
    const bool is_missing =
        message.find(": there is no ") != std::string::npos && message.ends_with(" " + word.text);
    return is_missing || message.find(": " + word.text + " is not ") != std::string::npos;
  };
  const auto blamed = std::find_if(words.begin() + 1, words.end(), is_blamed);
  return (blamed == words.end() ? words.front() : *blamed).location;
}

void play_line(Optimised& state, std::string_view line, int number) {
  require_known_version(line, number);
  const std::vector<WrittenWord> words = words_of_line(line, number);
  if (words.empty()) return;
  Move move{words.front().text};
  for (std::size_t position = 1; position < words.size(); ++position) {
    move.arguments.push_back(words[position].text);
  }
  try {
    state.program = play(state.program, move).program;
  } catch (const Refusal& refusal) {
    throw SourceError(refusal.what(), place_of_fault(refusal, words));
  }
  state.schedule.push_back(std::move(move));
}

}  // namespace

std::string to_schedule_text(const Schedule& schedule) {
  std::string text = fmt::format("{}{}\n", kVersionLine, kScheduleVersion);
  for (const Move& move : schedule) {
    text += to_text(move) + "\n";
  }
  return text;
}

std::string to_schedule_text(const Schedule& schedule, const std::string& earlier) {
  std::string text = to_schedule_text({});
  auto next = schedule.begin();
  std::istringstream lines(earlier);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kVersionLine)) continue;
    const std::size_t comment = line.find('#');
    const std::string words = line.substr(0, comment);
    if (words.find_first_not_of(" \t") == std::string::npos) {
      text += line + "\n";
    } else if (const auto kept = std::find(next, schedule.end(), parse_move(words));
               kept != schedule.end()) {
      for (; next != kept; ++next) {
        text += to_text(*next) + "\n";
      }
      ++next;
      text += line + "\n";
    } else if (comment != std::string::npos) {
      text += "# " + line + "\n";
    }
  }
  for (; next != schedule.end(); ++next) {
    text += to_text(*next) + "\n";
  }
  return text;
}

Optimised play_schedule_text(const Program& program, std::string_view text,
                             const std::string& file) {
  const std::string lines = notation::clean_source(text, file);
  Optimised state{program};
  try {
    std::string_view rest = lines;
    for (int number = 1; !rest.empty(); ++number) {
      const std::size_t end = rest.find('\n');
      play_line(state, rest.substr(0, end), number);
      rest.remove_prefix(end + 1);
    }
  } catch (const SourceError& error) {
    throw Error(notation::render_error(error, lines, file));
  }
  return state;
}

}  // namespace dojo

#include "apps/chat/turns.h"

#include <algorithm>

#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::chat {
namespace {

struct ProbeMessage {
  std::string role;
  std::string content;
};
using Probe = std::vector<ProbeMessage>;

/// Ends with a user's message. The texts differ in length, and have characters that a template
/// might escape or change.
Probe probe_of(int user_messages, bool has_system) {
  Probe probe;
  if (has_system) probe.push_back({"system", "Probe <&> \"of\"\nthe syst\u00e8me"});
  for (int position = 0; position < 2 * user_messages - 1; ++position) {
    const std::string tail(static_cast<std::size_t>(position + user_messages), 'x');
    probe.push_back({position % 2 == 0 ? "user" : "assistant",
                     fmt::format("Probe {} <&> \"it's\"\n\u00e9{}", position, tail)});
  }
  return probe;
}

Probe with_padded_users(Probe probe) {
  for (ProbeMessage& message : probe) {
    if (message.role == "user") message.content = "\n \t" + message.content + "\t \n";
  }
  return probe;
}

/// Whether `part` is `whole` with at most one stretch cut out.
bool is_cut_from(std::string_view part, std::string_view whole) {
  const auto common = std::ranges::mismatch(part, whole).in1 - part.begin();
  return part.size() <= whole.size() && whole.ends_with(part.substr(common));
}

bool adds_only_space(std::string_view longer, std::string_view start) {
  return longer.starts_with(start) &&
         longer.find_first_not_of(" \n", start.size()) == std::string_view::npos;
}

class TurnFinder {
 public:
  TurnFinder(const Template& chat_template, Json settings)
      : template_(chat_template), settings_(std::move(settings)) {
    if (!settings_.is_object()) fail("a chat template's settings must be an object");
    settings_["add_generation_prompt"] = true;
  }

  Turns find() {
    const std::vector<std::string> first = texts_around(probe_of(1, false));
    turns_.opening = first[0];
    turns_.before_reply = first[1];

    const std::vector<std::string> second = texts_around(probe_of(2, false));
    before_past_reply_ = second[1];
    turns_.after_reply = second[2];
    if (!is_cut_from(before_past_reply_, turns_.before_reply) &&
        !adds_only_space(before_past_reply_, turns_.before_reply)) {
      refuse(fmt::format("it writes {} before a new reply, but {} before a past one",
                         shown(turns_.before_reply), shown(before_past_reply_)));
    }
    if (takes_system()) {
      const std::vector<std::string> around = texts_around(probe_of(1, true));
      turns_.around_system = {around[0], around[1]};
    }
    for (int user_messages = 1; user_messages <= kLongestProbe; ++user_messages) {
      verify(probe_of(user_messages, false));
      if (turns_.around_system) verify(probe_of(user_messages, true));
    }
    turns_.trims_messages = trims();
    return turns_;
  }

 private:
  static constexpr int kLongestProbe = 6;

  static std::string shown(const std::string& text) { return printable(json_text(text)); }

  [[noreturn]] void refuse(const std::string& reason) const {
    fail("{} is not fixed text between messages: {}", template_.file_name(), reason);
  }

  std::string render(const Probe& probe) const {
    Json data = Json::object();
    for (const auto& [role, content] : probe) {
      Json& message = data["messages"].emplace_back();
      message["role"] = role;
      message["content"] = content;
    }
    return text_of(template_.render(data, settings_));
  }

  /// What is before each message, and after the last.
  std::vector<std::string> texts_around(const Probe& probe) const {
    const std::string prompt = render(probe);
    std::vector<std::string> texts;
    std::size_t start = 0;
    for (const auto& [role, content] : probe) {
      const std::size_t found = prompt.find(content);
      if (found == prompt.npos) refuse(fmt::format("it drops or changes the {}'s message", role));
      if (found != prompt.rfind(content)) refuse(fmt::format("it repeats the {}'s message", role));
      if (found < start) {
        refuse(fmt::format("it moves the {}'s message past the {}'s", probe[texts.size() - 1].role,
                           role));
      }
      texts.push_back(prompt.substr(start, found - start));
      start = found + content.size();
    }
    texts.push_back(prompt.substr(start));
    return texts;
  }

  bool takes_system() const {
    Probe probe = probe_of(1, true);
    try {
      const std::string prompt = render(probe);
      probe.front().content = "Another";
      return prompt != render(probe);
    } catch (const Error&) {
      return false;
    }
  }

  const std::string& expected_before(const Probe& probe, std::size_t position) const {
    if (position == probe.size()) return turns_.before_reply;
    if (probe[position].role == "system") return turns_.around_system->first;
    if (probe[position].role == "assistant") return before_past_reply_;
    if (position == 0) return turns_.opening;
    return probe[position - 1].role == "system" ? turns_.around_system->second : turns_.after_reply;
  }

  void verify(const Probe& probe) const {
    const std::vector<std::string> texts = texts_around(probe);
    for (std::size_t position = 0; position < texts.size(); ++position) {
      const std::string& expected = expected_before(probe, position);
      if (texts[position] == expected) continue;
      refuse(fmt::format("after {} of {} messages it writes {}, where it wrote {} before", position,
                         probe.size(), shown(texts[position]), shown(expected)));
    }
  }

  bool trims() const {
    const Probe plain = probe_of(kLongestProbe, false);
    const Probe padded = with_padded_users(plain);
    if (render(padded) == render(plain)) return true;
    const std::string prompt = render(padded);
    for (const ProbeMessage& message : padded) {
      if (prompt.find(message.content) == std::string::npos) {
        refuse("it trims only some of the white space around the user's messages");
      }
    }
    verify(padded);
    return false;
  }

  const Template& template_;
  Json settings_;
  Turns turns_;
  std::string before_past_reply_;
};

}  // namespace

Turns turns_of(const Template& chat_template, const Json& settings) {
  return TurnFinder(chat_template, settings).find();
}

}  // namespace dojo::chat

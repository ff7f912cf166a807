// A chat template as fixed texts between messages, for a program that has no Jinja.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "apps/chat/template.h"

namespace dojo::chat {

/// A prompt is `opening`, a user's message and `before_reply`; then, for each further turn, the
/// reply, `after_reply`, a user's message and `before_reply`.
struct Turns {
  /// Before the first user message, when there is no system message.
  std::string opening;
  /// Before a system message, and between it and the first user message. Nothing if the template
  /// refuses or ignores one.
  std::optional<std::pair<std::string, std::string>> around_system;
  /// After a user message, with the generation prompt.
  std::string before_reply;
  /// After the assistant's text, up to the next user message's text.
  std::string after_reply;
  /// Whether white space is taken off both ends of a message. It is found from the user's.
  bool trims_messages = false;
};

/// Fails, saying why, if the template is no such concatenation. Before a past reply, it may drop a
/// part of `before_reply`, or add white space, which the model would have written.
Turns turns_of(const Template& chat_template, const Json& settings);

}  // namespace dojo::chat

// A schedule as text: one move a line. Blank lines, and all after a `#`, are ignored.
#pragma once

#include <string>
#include <string_view>

#include "core/moves/move.h"

namespace dojo {

/// Starts with a comment that gives the format's version.
std::string to_schedule_text(const Schedule& schedule);

/// Likewise, with the comments and blank lines of `earlier`, each beside its move where that stays.
std::string to_schedule_text(const Schedule& schedule, const std::string& earlier);

/// Plays the moves of `text`. Throws an Error with `file`, the line and a caret if one is refused,
/// or if the text is of a later version.
Optimised play_schedule_text(const Program& program, std::string_view text,
                             const std::string& file);

}  // namespace dojo

#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "dojo/error.h"

namespace dojo {

/// A place in a source file, counted from 1. Line 0 means that there is none.
struct Location {
  int line = 0;
  int column = 0;
};

/// An error at a place in the program's text. Whoever holds the text adds the file and the caret.
class SourceError : public Error {
 public:
  SourceError(const std::string& message, Location location) : Error(message), location(location) {}
  Location location;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_at(Location location, fmt::format_string<Args...> format, Args&&... args) {
  throw SourceError(fmt::format(format, std::forward<Args>(args)...), location);
}

/// Reports a fault in Dojo itself, as opposed to one in its input.
[[noreturn]] inline void internal_error(const std::string& message) {
  throw std::logic_error("internal error: " + message);
}

}  // namespace dojo

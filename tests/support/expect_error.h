#pragma once

#include <gmock/gmock.h>

#include <string>

#include "dojo/error.h"

namespace dojo {

/// Matches a function that throws an Error with `text` in its message.
inline auto FailsWith(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace dojo

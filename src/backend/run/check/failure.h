#pragma once

#include "support/error.h"

namespace dojo {

/// The library is wrong, as opposed to the check being unable to run.
class CheckFailure : public Error {
 public:
  using Error::Error;
};

namespace check {

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw CheckFailure("check failed: " + fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace check
}  // namespace dojo

#pragma once

#include <stdexcept>

namespace dojo {

/// Bad input, a failed check or a failing system call. what() is ready to show to a user.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace dojo

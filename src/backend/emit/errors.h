#pragma once

#include <string>
#include <vector>

#include "backend/emit/names.h"

namespace dojo::emit {

/// The results that a library's calls can give.
class ErrorCodes {
 public:
  struct Code {
    std::string constant;
    std::string message;
  };

  /// Reserves each constant among the identifiers.
  ErrorCodes(const std::string& library, Identifiers& identifiers);

  /// The constant of the code with this message, which is added under a name like `hint` if new.
  std::string code(const std::string& hint, const std::string& message);
  std::string ok() { return code("OK", "success"); }
  std::string too_large() { return code("ERROR_TOO_LARGE", "the sizes are too large"); }
  std::string out_of_memory() { return code("ERROR_OUT_OF_MEMORY", "out of memory"); }
  std::string no_workspace() { return code("ERROR_NO_WORKSPACE", "the workspace is null"); }
  std::string wrong_processor() {
    return code("ERROR_PROCESSOR", "this processor lacks the instructions that the library needs");
  }
  std::string device_failed() {
    return code("ERROR_DEVICE", "the device or its driver failed, or cannot run this library");
  }
  std::string raised(const std::string& message) { return code("ERROR_RAISED", message); }
  std::string bad_subscript(const std::string& array);

  std::ptrdiff_t value_of(const std::string& constant) const;
  /// In order of their values, from 0.
  const std::vector<Code>& all() const { return codes_; }

 private:
  std::string prefix_;
  Identifiers& identifiers_;
  std::vector<Code> codes_;
};

}  // namespace dojo::emit

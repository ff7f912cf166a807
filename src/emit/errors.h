#pragma once

#include <string>
#include <vector>

#include "emit/names.h"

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
  std::string bad_subscript(const std::string& array);

  /// In order of their values, from 0.
  const std::vector<Code>& all() const { return codes_; }

 private:
  std::string prefix_;
  Identifiers& identifiers_;
  std::vector<Code> codes_;
};

}  // namespace dojo::emit

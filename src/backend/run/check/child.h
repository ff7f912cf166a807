// Runs code that may crash or hang in a process of its own.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "support/array.h"

namespace dojo::check {

struct Mailbox;

/// Lets the child say what it is about to do, so that its parent can explain a crash.
class Watch {
 public:
  explicit Watch(Mailbox& mailbox) : mailbox_(mailbox) {}

  /// Makes a call of the library, which is ended after `seconds`. `where` is as at_sizes() gives
  /// it, and `arrays` are the guarded arrays that the library gets, by name.
  int call(const std::function<int()>& library, const std::string& where,
           const std::vector<std::pair<std::string, Array>>& arrays, double seconds) const;

 private:
  Mailbox& mailbox_;
};

/// Returns what `work` returns in a forked child, and throws what it throws. A crash is a
/// CheckFailure.
std::string run_in_child(const std::function<std::string(const Watch&)>& work);

}  // namespace dojo::check

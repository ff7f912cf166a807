#pragma once

#include <vector>

#include "binding/interrupt.h"
#include "driver/call/callable.h"

namespace dojo::python {

/// A library that runs on this process's own threads. Ctrl-C ends a call of it by a jump, so unlike
/// a Callable it keeps all that a call owns outside the frames that are jumped over.
class LocalLibrary {
 public:
  static bool suits(const Build& built);
  explicit LocalLibrary(const Build& built);

  /// As Callable::call, but with the GIL, which it gives up meanwhile.
  void call(std::vector<void*> arrays, const Signature& signature, Shape sizes) const;

 private:
  LocalLibrary(const Build& built, const SharedObject& object);

  Library library_;
  InterruptibleCode code_;
  /// Of a model, which takes them after its arguments.
  std::optional<Array> weights_;
};

}  // namespace dojo::python

#pragma once

#include "driver/build/build.h"
#include "driver/call/signature.h"

namespace dojo {

/// A built kernel, loaded and ready for calls from any number of threads.
class Callable {
 public:
  explicit Callable(Build built);
  Callable(const Callable&) = delete;
  Callable& operator=(const Callable&) = delete;
  ~Callable();

  const Build& built() const { return built_; }
  const Signature& signature() const { return signature_; }
  /// `arrays` has a pointer for each slot, and `sizes` is solved. Fails if the kernel does.
  void call(void* const* arrays, Shape sizes) const;

  /// Whether it also takes arrays in a CUDA device's memory. Such a call only joins the stream.
  bool takes_device_memory() const { return on_device_ != nullptr; }
  std::size_t device_workspace_bytes(Shape sizes) const;
  void call_on_device(void* const* arrays, Shape sizes, void* workspace, void* stream) const;

 private:
  [[noreturn]] void fail_with(int code, Shape sizes) const;

  Build built_;
  Signature signature_;
  /// Absent if nothing here can run the target; the library can still be written.
  std::optional<Library> library_;
  int (*on_device_)(void* const*, const std::int64_t*, void*, void*) = nullptr;
  std::size_t (*device_bytes_)(const std::int64_t*) = nullptr;
};

}  // namespace dojo

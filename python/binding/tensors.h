// PyTorch's side of a call. It goes through PyTorch's Python API, so any version will do and none
// is needed.
#pragma once

#include <span>
#include <string>

#include "binding/operand.h"
#include "dojo/error.h"

namespace dojo::python {

/// PyTorch must hear of the call, which _torch/calls.py sees to.
struct NeedsPyTorch : Error {
  using Error::Error;
};

/// Whether the object is a tensor, and PyTorch is tracing, batching or carrying tangents.
bool is_watched_tensor(nb::handle object);

/// Nothing unless the object is a tensor. Fails, calling it `name`, if its elements are out of
/// reach or if using them would silently lose a gradient.
std::optional<Operand> read_tensor(nb::handle object, const std::string& name,
                                   bool takes_cuda = false);

/// A tensor that shares the memory of an array from allocate_ndarray().
nb::object to_tensor(const Operand& array);

/// A new uninitialised tensor on the same CUDA device.
Operand allocate_beside(const Operand& tensor, Type type, std::span<const std::int64_t> shape);

/// Makes a CUDA tensor's device the current one while it lasts.
class CudaScope {
 public:
  explicit CudaScope(const Operand& tensor);
  CudaScope(const CudaScope&) = delete;
  CudaScope& operator=(const CudaScope&) = delete;
  ~CudaScope();

  /// The one to which PyTorch is adding its own work there.
  void* stream() const { return stream_; }

 private:
  nb::object guard_;
  void* stream_ = nullptr;
};

/// Tells autograd that a tensor has changed, as PyTorch's own in-place operations do.
void mark_written(const Operand& tensor);

}  // namespace dojo::python

#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "binding/local_library.h"
#include "binding/ndarrays.h"
#include "driver/call/callable.h"
#include "driver/call/room.h"

namespace dojo::python {

/// A built kernel, with Python's way of passing arguments to it.
class PythonKernel {
 public:
  /// What one argument of a Python call gives: a slot or a size of the Signature.
  struct Entry {
    std::string name;
    bool is_size = false;
    std::size_t position = 0;
  };

  /// The options that it was built with are for its gradients. Without them it has none.
  explicit PythonKernel(Build built, std::optional<BuildOptions> options);

  const Callable& callable() const { return callable_; }
  const std::optional<BuildOptions>& options() const { return options_; }
  /// Whether its calls run on this process's own threads.
  bool is_local() const { return local_.has_value(); }
  nanobind::object call(const nanobind::args& positional, const nanobind::kwargs& keywords) const;
  /// The same, unseen by PyTorch's tracers and transformations.
  nanobind::object run(const nanobind::args& positional, const nanobind::kwargs& keywords) const;

 private:
  class Call;

  Callable callable_;
  std::optional<LocalLibrary> local_;
  std::optional<BuildOptions> options_;
  /// The parameters in order, and then the other open sizes, which are passed only by keyword.
  std::vector<Entry> entries_;
  std::size_t parameter_count_ = 0;
  /// What the calls so far have needed.
  mutable std::int64_t max_extent_ = kFirstMaxExtent;
  std::size_t result_count_ = 0;
  /// By slot.
  mutable std::map<std::size_t, RecentBlocks> recent_results_;
};

}  // namespace dojo::python

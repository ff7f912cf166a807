// Dojo's C++ API: build a kernel, call it, and write its C library. Failures throw dojo::Error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dojo/error.h"
#include "dojo/options.h"
#include "dojo/tensor.h"

namespace dojo {

class Callable;

/// A built and checked kernel. Copies share it, and any number of threads may call it at once.
class __attribute__((visibility("default"))) Kernel {
 public:
  static Kernel from_file(const std::filesystem::path& path, const Options& options = {});
  static Kernel from_text(std::string_view text, const Options& options = {});

  /// `arguments` are the parameters other than sizes, and then the results. Open sizes are solved
  /// from their shapes; `sizes` gives the rest. A written tensor may not overlap another.
  void operator()(const std::vector<Tensor>& arguments,
                  const std::map<std::string, std::int64_t>& sizes = {}) const;

  /// Writes what `dojo build` does, and returns the paths. Unless it is forced, it throws rather
  /// than replace a file that Dojo did not write.
  std::vector<std::filesystem::path> export_library(const std::filesystem::path& directory,
                                                    bool force = false) const;

  /// What `dojo build` would print as warnings.
  const std::vector<std::string>& warnings() const;

 private:
  explicit Kernel(std::shared_ptr<const Callable> callable);

  std::shared_ptr<const Callable> callable_;
};

}  // namespace dojo

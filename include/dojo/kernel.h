// A built kernel or model, and its calls.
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

/// What one call does, counted from its formulas.
struct CallCounts {
  double operations = 0;
  /// Read and written. Each of a model's layers counts its own operands.
  double bytes_moved = 0;
  double argument_bytes = 0;
};

struct TimingOptions {
  int rounds = 5;
  /// Picks the inputs.
  std::uint64_t seed = 0;
  /// If given, calls go round copies of their arrays that take as much memory as at these sizes, so
  /// that they find their data no nearer. It holds only in this process: see is_local().
  std::map<std::string, std::int64_t> working_set;
};

/// A built and checked kernel. Copies share it, and any number of threads may call it at once.
class __attribute__((visibility("default"))) Kernel {
 public:
  static Kernel from_file(const std::filesystem::path& path, const Options& options = {});
  static Kernel from_text(std::string_view text, const Options& options = {});

  /// What export_library() or `dojo build` wrote to a folder. It needs no compiler and no source.
  /// `name` chooses among several libraries there.
  static Kernel load(const std::filesystem::path& directory, const std::string& name = "");

  /// Of a model. A kernel has one, under its own name.
  std::vector<std::string> entries() const;
  /// The same library and weights, called through that entry.
  Kernel entry(const std::string& name) const;
  /// A copy whose calls, through any entry, pass this tensor for the parameter of that name, and so
  /// leave it out. That is how a model's state is bound. The memory must outlive those calls.
  Kernel bind(const std::string& name, const Tensor& tensor) const;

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

  const std::string& name() const;
  std::vector<std::string> open_sizes() const;
  /// Of a model: the values that it is optimised for, with a guess for each that was not given.
  std::map<std::string, std::int64_t> typical_sizes() const;
  /// Of a model: the size of its packed weights.
  std::size_t weight_bytes() const;
  /// Whether it runs on this process's threads, and not on a GPU or through a runner.
  bool is_local() const;
  /// Of the target's processor, from L1 on. A GPU has none.
  std::vector<std::int64_t> cache_bytes() const;

  /// These four take a value for every open size.
  bool accepts(const std::map<std::string, std::int64_t>& sizes) const;
  CallCounts count(const std::map<std::string, std::int64_t>& sizes) const;
  /// The scratch memory of a call in this process.
  std::size_t workspace_bytes(const std::map<std::string, std::int64_t>& sizes) const;
  /// For each of the points: the seconds of a call on drawn inputs, in each round.
  std::vector<std::vector<double>> time(
      const std::vector<std::map<std::string, std::int64_t>>& points,
      const TimingOptions& options = {}) const;

 private:
  friend class Model;

  explicit Kernel(std::shared_ptr<const Callable> callable);

  std::shared_ptr<const Callable> callable_;
  std::map<std::string, Tensor> bound_;
};

}  // namespace dojo

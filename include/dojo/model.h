// Models before they are compiled: written, read, differentiated and given their weights.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dojo/kernel.h"
#include "dojo/outline.h"
#include "dojo/stored_weight.h"

namespace dojo {

/// What the caller knows of a model, and its gradient may use.
struct GradientHints {
  /// Kernels in the notation. One called `NAME_grad` stands for the gradient of the kernel `NAME`.
  /// It takes that one's parameters and then the seeds, and gives a slope for each float array.
  std::string rules;
  /// The operands of sums of products are finite, so a seed of 0 needs no guard there. Each slope
  /// of such a kernel is then a formula, which can be fused, and rounded under a `precision`.
  bool has_finite_products = false;
};

/// Calls of kernels, with weights, state and entry points. It never changes, and copies are cheap.
class __attribute__((visibility("default"))) Model {
 public:
  /// An ONNX file, whose weights come bound, or a `model` in the notation. Of the options, only
  /// `kernel`, `sizes`, `shapes`, `inout`, `constants` and `strict` matter here.
  static Model from_file(const std::filesystem::path& path, const Options& options = {});
  static Model from_text(std::string_view text, const Options& options = {});

  /// In the notation. It reads back as this model.
  std::string text() const;
  /// Of its last entry, without the graph moves.
  Outline outline() const;
  std::vector<std::string> entries() const;
  /// The names of its `const` parameters.
  std::vector<std::string> weights() const;

  /// Gives a weight its value, or makes an input a weight. compile() reads the tensor's memory.
  Model bind(const std::string& name, const Tensor& tensor) const;
  /// Gives weights their values, in the forms in which they are stored.
  Model bind(const std::map<std::string, StoredWeight>& weights) const;
  /// With the graph moves that compile() would play written into its text.
  Model with_moves() const;
  /// The gradient of an entry, by default the last, as `dojo grad` gives it. The weights among
  /// `wrt` become inputs, and the others stay bound.
  Model gradient(const std::vector<std::string>& wrt, bool returns_value = false,
                 const std::string& entry = "", const GradientHints& hints = {}) const;

  /// Builds and checks all the entries as one library. The result calls the last; see
  /// Kernel::entry().
  Kernel compile(const Options& options = {}) const;

 private:
  friend struct ModelSource;

  struct State;
  explicit Model(State state);

  std::shared_ptr<const State> state_;
};

/// Writes a model one call at a time. Tensors go by name, and a dimension or a scalar is a number
/// or an expression of sizes, all as in the notation.
class __attribute__((visibility("default"))) ModelBuilder {
 public:
  using Shape = std::vector<std::string>;

  /// `kernels` is text in the notation, with the kernels that the model may call.
  ModelBuilder(const std::string& name, const std::string& kernels);

  /// All the entries share these. Each of the functions that return a string gives a tensor's name.
  std::string weight(const std::string& name, Type type, const Shape& shape);
  std::string state(const std::string& name, Type type, const Shape& shape);

  /// Starts an entry, to which the functions below add.
  void entry(const std::string& name);
  std::string input(const std::string& name, Type type, const Shape& shape);
  /// Returns the kernel's results.
  std::vector<std::string> call(const std::string& kernel,
                                const std::vector<std::string>& arguments);
  std::string reshape(const std::string& tensor, Type type, const Shape& shape);
  void output(const std::string& name, const std::string& tensor, Type type, const Shape& shape);

  /// A mistake in a name, a type or a shape is reported here, with its line of the model's text.
  Model finish() const;

 private:
  struct Entry {
    std::string name;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<std::string> lines;
  };

  Entry& last_entry();
  std::string new_tensor(const std::string& stem);

  std::string name_;
  std::string kernels_;
  /// How many results each kernel has.
  std::map<std::string, std::size_t> results_;
  std::vector<std::string> shared_;
  std::vector<Entry> entries_;
  std::size_t tensors_ = 0;
};

}  // namespace dojo

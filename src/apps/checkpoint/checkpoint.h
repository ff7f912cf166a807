// A language model's checkpoint. Whatever kind it is, it is presented as a Hugging Face one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/array.h"

namespace dojo::checkpoint {

/// A matrix [rows, columns] in groups along a row:
/// value = scales[r, c / group] * codes[r, c] + offsets[r, c / group].
struct GroupedMatrix {
  /// I4 or I8, [rows, columns]. Codes of 5 and 6 bits become I8.
  Array codes;
  /// F16 where that is exact, or else F32; [rows, groups]. The groups divide a row evenly.
  Array scales;
  /// Of the scales' type and shape.
  std::optional<Array> offsets;
};

struct TensorInfo {
  /// As stored.
  std::vector<std::int64_t> shape;
  /// As in `bf16`, `Q4_K` or `int4`.
  std::string format;
  bool is_grouped = false;
  /// One of GPT-2's Conv1D weights that is stored [out, in], where `transformers` has [in, out].
  bool is_transposed = false;
  /// Of the values, or of the codes.
  Type type = Type::F32;
  std::int64_t group = 0;
  Type scale_type = Type::F32;
  bool has_offsets = false;
  std::filesystem::path file;
};

/// Hears how many of a file's bytes have been downloaded. A file's last call has `done == total`.
using Progress =
    std::function<void(const std::string& file, std::int64_t done, std::int64_t total)>;

/// Prints it for files of a megabyte or more, unless HF_HUB_DISABLE_PROGRESS_BARS is set.
Progress progress_on_stderr();

struct Contents;

/// Copies share the mapped files, and any thread may use them.
class Checkpoint {
 public:
  struct ChatSettings {
    std::optional<std::string> chat_template;
    /// By names such as `bos_token`.
    std::map<std::string, std::string> special_tokens;
    std::vector<std::int32_t> end_tokens;
  };

  /// Whether `model` is a folder with config.json, ends in .gguf, or is shaped like a name on the
  /// hub and is neither an existing path nor a .dojo or .onnx file's name. It uses no network.
  static bool names_one(const std::string& model);
  /// A folder, a GGUF file, `owner/name[@revision]` or `owner/name/file.gguf[@revision]`.
  static Checkpoint open(const std::string& model, const Progress& progress = {});
  /// A config.json alone, under any name, with the tokenizer beside it if there is one.
  static Checkpoint without_weights(const std::filesystem::path& config);

  /// Short, as in `SmolLM2-135M-Instruct`.
  const std::string& name() const;
  /// The text of config.json, without `quantization_config`, which tensors() accounts for.
  const std::string& config() const;
  /// The text of tokenizer.json. Fails if there is none.
  std::string tokenizer() const;
  ChatSettings chat() const;
  /// Such as generation_config.json, modules.json or 1_Pooling/config.json.
  std::optional<std::string> side_file(const std::string& name) const;

  /// Under Hugging Face's names.
  const std::map<std::string, TensorInfo>& tensors() const;
  /// In its stored type, and mapped where possible. A grouped tensor comes as F32.
  Array values(const std::string& name) const;
  /// Unpacked at each call.
  GroupedMatrix grouped(const std::string& name) const;

  /// All that it is read from, by the names that they have in its folder.
  std::map<std::string, std::filesystem::path> files() const;

  /// Of the weights' files as they were when opened: their paths, sizes, times and inodes.
  std::string fingerprint() const;

 private:
  explicit Checkpoint(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace dojo::checkpoint

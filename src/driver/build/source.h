// From what the user named to the Program that is to be built.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/ir/program.h"
#include "driver/build/options.h"
#include "support/mapping.h"

namespace dojo {

struct Source {
  enum class Format : std::uint8_t { Notation, Onnx, Aten };

  std::string text;
  /// What messages call it.
  std::string file = "<text>";
  /// Absolute; empty if the text came from no file.
  std::filesystem::path path;
  Format format = Format::Notation;
  /// A model's file is mapped, and then stands for the text.
  std::optional<Array> mapping;

  bool is_notation() const { return format == Format::Notation; }
  bool is_onnx() const { return format == Format::Onnx; }
  Array bytes() const { return mapping ? *mapping : bytes_array(text); }
};

Source read_source(const std::filesystem::path& path);

/// The error with its file, line and caret.
Error located(const SourceError& error, const Source& source);

/// The kernel named `name`, or the last if that is empty.
const Program& choose_kernel(const Module& module, const std::string& name, const Source& source);

/// Fails on a value that is negative, or is for none of the `known` sizes.
void check_size_names(const std::string& owner, const std::vector<std::string>& known,
                      const Sizes& values);
void require_typical_sizes_open(const SourceOptions& options);

/// Applies the options' sizes and strictness, and checks that its typical sizes make sense.
Program specialise(const Program& kernel, const SourceOptions& options, const Source& source);

/// Reads, chooses and specialises. Fails on a model.
Program read_kernel(const Source& source, const SourceOptions& options);
/// The same before it is specialised.
Program read_open_kernel(const Source& source, const SourceOptions& options);

}  // namespace dojo

#include "driver/build/source.h"

#include <algorithm>

#include "core/analysis/marks.h"
#include "frontend/notation/limits.h"
#include "frontend/notation/read.h"
#include "frontend/notation/source.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo {

void check_size_names(const std::string& owner, const std::vector<std::string>& known,
                      const Sizes& values) {
  for (const auto& [name, value] : values) {
    if (std::ranges::count(known, name) == 0) {
      fail("{} has no size {}; {}", owner, name,
           known.empty() ? "it has no open sizes" : "its sizes are " + listed(known));
    }
    if (value < 0) fail("the size {} cannot be negative, and is {}", name, value);
  }
}

void require_typical_sizes_open(const SourceOptions& options) {
  for (const auto& [name, value] : options.typical) {
    if (options.sizes.contains(name)) fail("the size {} cannot be both fixed and typical", name);
  }
}

Source read_source(const std::filesystem::path& path) {
  if (path.extension() == ".onnx") {
    // No protocol buffer is longer.
    constexpr std::size_t kMostOnnxBytes = std::size_t{2} << 30U;
    return {"", path.string(), std::filesystem::absolute(path), Source::Format::Onnx,
            map_file(path, kMostOnnxBytes)};
  }
  return {read_file(path, notation::kMaxFileBytes), path.string(), std::filesystem::absolute(path)};
}

Error located(const SourceError& error, const Source& source) {
  const std::string text = notation::clean_source(source.text, source.file);
  return Error(notation::render_error(error, text, source.file));
}

const Program& choose_kernel(const Module& module, const std::string& name, const Source& source) {
  if (name.empty()) return module.kernels.back();
  std::vector<std::string> names;
  for (const Program& kernel : module.kernels) {
    if (kernel.name == name) return kernel;
    names.push_back(kernel.name);
  }
  std::ranges::copy(model_names(source.text), std::back_inserter(names));
  fail("{} has no kernel {}; it has {}", source.file, name, listed(names));
}

Program read_open_kernel(const Source& source, const SourceOptions& options) {
  const Reading reading{options.kernel, options.sizes, options.is_for_gradient};
  return choose_kernel(read_module(source.text, source.file, reading), options.kernel, source);
}

Program specialise(const Program& kernel, const SourceOptions& options, const Source& source) {
  check_size_names(kernel.name, kernel.all_sizes(), options.sizes);
  check_size_names(kernel.name, kernel.all_sizes(), options.typical);
  require_typical_sizes_open(options);
  try {
    Program program = options.sizes.empty() ? kernel : fix_sizes(kernel, options.sizes);
    // Typical sizes that the kernel cannot take are a mistake, and fixing them says why.
    if (!options.typical.empty()) fix_sizes(program, options.typical);
    if (options.strict && !program.strict) {
      program.strict = true;
      verify_marks(program);
    }
    return program;
  } catch (const SourceError& error) {
    throw located(error, source);
  }
}

Program read_kernel(const Source& source, const SourceOptions& options) {
  if (!source.is_notation() || chooses_model(source.text, options.kernel))
    fail("{} is a model, and only a kernel in the notation will do here", source.file);
  return specialise(read_open_kernel(source, options), options, source);
}

}  // namespace dojo

#include "frontend/notation/read.h"

#include "core/analysis/finalise.h"
#include "frontend/notation/elaborate.h"
#include "frontend/notation/source.h"

namespace dojo {

Module read_module(std::string_view text, const std::string& file) {
  const std::string source = notation::clean_source(text, file);
  try {
    Module module = notation::elaborate(source, file);
    for (Program& program : module.kernels) {
      program = finalise(program);
    }
    return module;
  } catch (const SourceError& error) {
    throw Error(notation::render_error(error, source, file));
  } catch (const Error& error) {
    fail("{}: error: {}", file, error.what());
  }
}

Program read_program(std::string_view text, const std::string& file) {
  return read_module(text, file).kernels.back();
}

}  // namespace dojo

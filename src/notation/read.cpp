#include "notation/read.h"

#include "notation/elaborate.h"
#include "notation/source.h"

namespace dojo {

Module read_module(std::string_view text, const std::string& file) {
  const std::string source = notation::clean_source(text, file);
  try {
    return notation::elaborate(source, file);
  } catch (const SourceError& error) {
    throw Error(notation::render_error(error, source, file));
  }
}

Program read_program(std::string_view text, const std::string& file) {
  return read_module(text, file).kernels.back();
}

}  // namespace dojo

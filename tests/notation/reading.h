// Ways to look at what the reader makes of a text, apart from the analyses that follow it.
#pragma once

#include <string>
#include <string_view>

#include "core/ir/print.h"
#include "frontend/notation/elaborate.h"
#include "frontend/notation/parse.h"
#include "frontend/notation/read.h"
#include "frontend/notation/source.h"

namespace dojo {

/// The last kernel, with neither its subscripts nor its marks checked.
inline Program elaborated(std::string_view text) {
  const std::string source = notation::clean_source(text, "t.dojo");
  try {
    return notation::elaborate(notation::parse(source).kernels, "t.dojo", {}).kernels.back();
  } catch (const SourceError& error) {
    throw Error(notation::render_error(error, source, "t.dojo"));
  }
}

inline std::string error_of(std::string_view text) {
  try {
    read_module(text, "t.dojo");
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

inline std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) {
    result += text;
  }
  return result;
}

}  // namespace dojo

#include "driver/build/host_code.h"

#include "backend/emit/model.h"
#include "backend/lower/lower.h"
#include "backend/run/compile.h"
#include "core/analysis/finalise.h"
#include "core/ir/print.h"
#include "driver/build/cache.h"
#include "driver/build/pipeline.h"
#include "support/version.h"

namespace dojo {
namespace {

constexpr const char* kHostLibrary = "prepare";

std::string compile_programs(const std::vector<Program>& programs, const Target& target) {
  std::vector<NamedFunction> functions;
  for (const Program& program : programs) {
    functions.push_back({host_export(functions.size()), lower(program, target)});
  }
  return compile_c(find_compiler(), emit_kernels_c(functions, target, kHostLibrary), kHostLibrary,
                   target)
      .bytes;
}

}  // namespace

std::string host_export(std::size_t number) { return inner_kernel_name(kHostLibrary, number); }

std::string host_binary(const std::vector<Program>& programs) {
  const Target target = build_time_target();
  const Cache cache("packers");
  Record key{source_fingerprint(), last_known_compiler(target).identity};
  for (const Program& program : programs) {
    key.push_back(to_text(program));
  }
  std::optional<Record> binary = cache.load(key);
  if (!binary) {
    binary = Record{compile_programs(programs, target)};
    // The library's own entry warns if the cache cannot be written.
    static_cast<void>(cache.store(key, *binary));
  }
  return binary->front();
}

std::vector<Library> compile_for_build(const std::vector<Program>& programs) {
  if (programs.empty()) return {};
  const SharedObject object = SharedObject::from_binary(host_binary(programs));
  std::vector<Library> libraries;
  for (const Program& program : programs) {
    libraries.emplace_back(object, host_export(libraries.size()), program);
  }
  return libraries;
}

void run_compiled(const Program& program, const Arguments& arguments) {
  const Library library = compile_for_build({open_all(finalise(program))}).front();
  if (const int code = library.call(arguments); code != 0) throw Error(library.error_string(code));
}

}  // namespace dojo

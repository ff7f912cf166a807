#include "driver/build/constants.h"

#include <mutex>

#include "backend/run/compile.h"
#include "core/analysis/safety.h"
#include "core/ir/fingerprint.h"
#include "core/moves/move.h"

namespace dojo {

void run_compiled(const Program& program, const Arguments& arguments) {
  static std::mutex mutex;
  static std::map<std::string, Library> libraries;
  const std::scoped_lock lock(mutex);
  const std::string key = fingerprint(program);
  if (!libraries.contains(key)) {
    libraries.emplace(key, compile_program(open_all(make_safe(program)), build_time_target()));
  }
  const Library& library = libraries.at(key);
  if (const int code = library.call(arguments); code != 0) throw Error(library.error_string(code));
}

}  // namespace dojo

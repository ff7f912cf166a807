#include "backend/emit/gpu/runtime.h"

#include "backend/emit/gpu/drivers.h"
#include "backend/emit/text.h"
#include "backend/emit/unit.h"
#include "emit_c.h"

namespace dojo::emit {

std::string print_gpu_prelude(const std::string& name, const std::string& first_lines) {
  return filled(
      c_text::gpu_opening,
      {{"name", name}, {"first_lines", first_lines}, {"line", std::to_string(kLineBytes)}});
}

std::string print_gpu_runtime(const Target& target) {
  const Driver& driver = driver_of(target);
  return fmt::format("{}{}{}{}", driver.types, c_text::gpu_types, driver.functions,
                     c_text::gpu_calls);
}

}  // namespace dojo::emit

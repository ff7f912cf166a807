#include "backend/emit/prelude.h"

#include "backend/emit/processor.h"
#include "backend/emit/text.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

std::string prelude_for(const Target& target, const Unit& unit, const std::string& first_lines) {
  std::string text = filled(c_text::opening, {{"name", unit.name},
                                              {"threads", std::to_string(unit.target.threads)},
                                              {"line", std::to_string(kLineBytes)},
                                              {"first_lines", first_lines}});
  if (unit.uses_threads) text += c_text::threads;
  text += filled(c_text::watcher, {{"name", unit.name}});
  text += print_instructions(target);
  return text.append(c_text::common);
}

}  // namespace

std::string print_prelude(const Unit& unit, const std::string& first_lines) {
  Target used = unit.target;
  used.extensions = unit.helpers.extensions();
  return prelude_for(used, unit, first_lines);
}

std::string print_prelude_of_sections(const Unit& unit, const std::string& first_lines) {
  Target baseline = baseline_of(unit.target);
  baseline.extensions = unit.target.extensions;
  return prelude_for(baseline, unit, first_lines);
}

std::string print_postlude(const Unit& unit) { return print_end_of_instructions(unit.target); }

}  // namespace dojo::emit

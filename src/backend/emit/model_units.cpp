#include "backend/emit/model_units.h"

#include "backend/emit/exports.h"
#include "backend/emit/header.h"
#include "backend/emit/steps.h"

namespace dojo::emit {

ModelUnits::ModelUnits(const LoweredModel& model, const Target& target, const std::string& name)
    : helpers_(target) {
  for (const LoweredEntry& entry : model.entries) {
    units_.emplace_back(entry.variants.front().interface, helpers_, target, entry.name,
                        entry_suffixes());
  }
  if (model.entries.size() > 1)
    units_.emplace_back(nothing_, helpers_, target, name, entry_suffixes());
  for (Unit& unit : units_) {
    unit.identifiers.reserve(name + "_model");
    if (model.has_handle) add_model_errors(unit.errors);
  }
}

std::string ModelUnits::heading_of(const Unit& entry) {
  if (&entry == &library()) return "";
  return fmt::format("/* ---- {} ---- */\n\nenum {{\n{}}};\n\n", entry.name,
                     list_codes(entry.errors));
}

void ModelUnits::add_library_errors(std::string& source, std::string& declarations) {
  if (units_.size() == 1) return;
  const std::string prototype = prototypes_of(library()).error_string;
  source += print_error_string(prototype, library());
  declarations += fmt::format("/* What a code of {}_load() means. */\n{}\n", library().name,
                              declaration(prototype));
}

}  // namespace dojo::emit

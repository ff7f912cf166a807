// What the printers of a model's library have in common, for a CPU and for a GPU.
#pragma once

#include <deque>
#include <string>

#include "backend/emit/model.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// A unit for each entry, and one for the handle. A lone entry shares the handle's.
class ModelUnits {
 public:
  ModelUnits(const LoweredModel& model, const Target& target, const std::string& name);

  Helpers& helpers() { return helpers_; }
  Unit& library() { return units_.back(); }
  Unit& entry(std::size_t number) { return units_[number]; }

  /// What the header says of an entry before its calls: nothing, if it is the only one.
  std::string heading_of(const Unit& entry);
  /// Defines NAME_error_string for the handle's codes, unless the entry has, and declares it.
  void add_library_errors(std::string& source, std::string& declarations);

 private:
  code::Function nothing_;
  Helpers helpers_;
  std::deque<Unit> units_;
};

}  // namespace dojo::emit

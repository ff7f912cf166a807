#include "core/target/units.h"

#include <algorithm>

namespace dojo {

bool MatrixUnit::takes(Type stored_first, Type stored_second) const {
  const auto fits = [&](Type stored, Type wanted) {
    if (stored == Type::U4) return tile_side == 0 && is_integer(wanted) && byte_size(wanted) == 1;
    return stored == wanted || (wanted == Type::I16 && (stored == Type::I8 || stored == Type::U8));
  };
  return fits(stored_first, first) && fits(stored_second, second);
}

std::span<const MatrixUnit> unit_table() {
  using enum Type;
  using enum Architecture;
  using enum Extension;
  static const std::vector<MatrixUnit> kTable{
      {"tdpbusd", U8, I8, I32, 4, X86, {Amx}, 0, 16},
      {"tdpbssd", I8, I8, I32, 4, X86, {Amx}, 0, 16},
      {"tdpbf16ps", BF16, BF16, F32, 2, X86, {Amx}, 0, 16},
      {"vdpbf16ps", BF16, BF16, F32, 2, X86, {Avx512Bf16}},
      {"vpdpbusd", U8, I8, I32, 4, X86, {AvxVnni, Avx512Vnni}},
      {"vpdpwssd", I16, I16, I32, 2, X86, {AvxVnni, Avx512Vnni}},
      {"pmaddubsw", U4, I8, I32, 4, X86, {}, 1, 0, 8},
      {"pmaddwd", I16, I16, I32, 2, X86, {}, 1},
      {"sdot", I8, I8, I32, 4, Arm, {DotProduct}},
      {"usdot", U8, I8, I32, 4, Arm, {I8mm}},
      {"bfdot", BF16, BF16, F32, 2, Arm, {Bf16}},
  };
  return kTable;
}

const MatrixUnit* unit_named(std::string_view name) {
  const auto found = std::ranges::find(unit_table(), name, &MatrixUnit::name);
  return found == unit_table().end() ? nullptr : &*found;
}

std::vector<std::string> unit_names() {
  std::vector<std::string> names;
  for (const MatrixUnit& unit : unit_table()) {
    names.emplace_back(unit.name);
  }
  return names;
}

std::vector<const MatrixUnit*> units_of(const Target& target) {
  const auto is_present = [&](Extension each) { return target.extensions.contains(each); };
  std::vector<const MatrixUnit*> units;
  for (const MatrixUnit& unit : unit_table()) {
    const bool is_enabled =
        unit.extensions.empty() || std::ranges::any_of(unit.extensions, is_present);
    if (target.is(unit.architecture) && is_enabled) units.push_back(&unit);
  }
  return units;
}

const MatrixUnit* bf16_unit_of(const Target& target) {
  for (const MatrixUnit* unit : units_of(target)) {
    if (unit->first == Type::BF16) return unit;
  }
  return nullptr;
}

}  // namespace dojo

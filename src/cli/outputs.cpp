#include "cli/outputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "driver/call/signature.h"
#include "support/npy.h"

namespace dojo::cli {
namespace {

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code absent;
  return std::filesystem::equivalent(first, second, absent);
}

bool may_write_output(const std::string& name, const std::string& file,
                      const Invocation& invocation, const RunFlags& flags) {
  const bool is_updated_in_place =
      flags.inputs.contains(name) && is_same_file(flags.inputs.at(name), file);
  return invocation.force.is_given || is_updated_in_place || is_replaceable(file, FileKind::Array);
}

/// What a file holds, if it is an array of the same type and shape as `result`.
std::optional<Array> read_array_like(const Array& result, const std::string& file) {
  try {
    const Array held = read_npy(file).repacked(result.type());
    if (held.type() == result.type() && held.shape() == result.shape()) return held;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then it is no such array.
  }
  return std::nullopt;
}

/// Two schedules of one kernel may differ by as much.
bool differ_only_by_rounding(const Array& held, const Array& result) {
  if (held.bytes() == 0 || std::memcmp(held.data(), result.data(), held.bytes()) == 0) return true;
  if (held.type() != Type::F32 && held.type() != Type::F64) return false;
  double largest = 0;
  double widest_gap = 0;
  for (std::int64_t position = 0; position < held.count(); ++position) {
    const double old = held.real(position);
    const double now = result.real(position);
    if (std::isfinite(old)) largest = std::max(largest, std::abs(old));
    if (old == now || (std::isnan(old) && std::isnan(now))) continue;
    if (!std::isfinite(old - now)) return false;
    widest_gap = std::max(widest_gap, std::abs(old - now));
  }
  constexpr double kRoundings = 16;
  return widest_gap <= kRoundings * largest * (held.type() == Type::F32 ? 0x1p-23 : 0x1p-52);
}

}  // namespace

void check_output_names(const Program& program, const Invocation& invocation,
                        const RunFlags& flags) {
  std::map<std::filesystem::path, std::string> writers;
  for (const auto& [name, file] : flags.outputs) {
    const Parameter* parameter = program.parameter(name);
    if (parameter == nullptr ||
        (parameter->role != Role::Result && parameter->role != Role::InOut)) {
      fail("{} is not an output of {}", name, signature_text(program));
    }
    std::error_code ignored;
    const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(file), ignored);
    const auto [other, is_new] = writers.emplace(path, name);
    if (!is_new && !std::filesystem::is_character_file(path, ignored)) {
      fail("{} and {} cannot both be written to {}", other->second, name, file);
    }
    if (is_same_file(file, invocation.files.front())) {
      fail("{} cannot be written to {}, which is the kernel's source", name, file);
    }
  }
}

void require_room_for_outputs(const Arguments& arguments, const Invocation& invocation,
                              const RunFlags& flags) {
  for (const auto& output : flags.outputs) {
    const std::string& file = output.second;
    if (may_write_output(output.first, file, invocation, flags)) continue;
    const auto is_this_file = [&](const auto& input) { return is_same_file(input.second, file); };
    const bool is_read = std::ranges::any_of(flags.inputs, is_this_file) ||
                         std::ranges::any_of(invocation.constant_files, is_this_file);
    if (is_read || !read_array_like(arguments.arrays.at(output.first), file))
      refuse_to_replace(file, invocation.force);
  }
}

void write_outputs(const Arguments& arguments, const Invocation& invocation,
                   const RunFlags& flags) {
  // Dojo 0.1 wrote the very bytes that NumPy does. Such a file is known only by its result.
  for (const auto& [name, file] : flags.outputs) {
    if (may_write_output(name, file, invocation, flags)) continue;
    const Array& result = arguments.arrays.at(name);
    const std::optional<Array> held = read_array_like(result, file);
    if (!held || !differ_only_by_rounding(*held, result)) refuse_to_replace(file, invocation.force);
  }
  StagedFiles files;
  for (const auto& [name, file] : flags.outputs) {
    const Array& result = arguments.arrays.at(name);
    stage_npy(files, file, result.repacked(unpacked_type(result.type())));
  }
  files.commit();
}

}  // namespace dojo::cli

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "core/ir/implicit.h"
#include "driver/build/plan_source.h"
#include "driver/call/room.h"
#include "driver/call/signature.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

void call(const Build& built, const Arguments& arguments) {
  const Library library = load(built);
  const int code = library.call(arguments);
  if (code == 0) return;
  fail("{}: {}{}", built.program.name, library.error_string(code),
       arguments.sizes.empty() ? "" : " (at " + assignments(arguments.sizes) + ")");
}

Arguments call_with_room(const Build& built, const Signature& signature, Arguments arguments) {
  call_with_enough_room(kFirstMaxExtent, [&](std::int64_t max_extent) {
    std::vector<std::int64_t> sizes;
    for (const std::string& size : signature.sizes()) {
      sizes.push_back(size == kMaxExtent ? max_extent : arguments.sizes.at(size));
    }
    arguments = signature.complete(arguments, sizes);
    call(built, arguments);
  });
  return arguments;
}

void keep_filled_parts(const Signature& signature, Arguments& arguments) {
  for (const Signature::Slot& slot : signature.slots()) {
    if (!slot.shape_slot) continue;
    Array& result = arguments.arrays.at(slot.name);
    result = filled_part(result, arguments.arrays.at(signature.slots()[*slot.shape_slot].name));
  }
}

std::string scalar_text(const Array& scalar) {
  if (scalar.type() == Type::Bool) return scalar.integer(0) != 0 ? "true" : "false";
  if (is_complex(scalar.type())) {
    const Array parts = scalar.parts();
    const auto text_of = [&](int part) {
      return scalar_text(parts.part(part * parts.bytes() / 2, parts.type(), {}));
    };
    return fmt::format("{}{}{}j", text_of(0), text_of(1).starts_with('-') ? "" : "+", text_of(1));
  }
  if (scalar.type() == Type::F64) return fmt::format("{}", scalar.real(0));
  if (is_float(scalar.type())) return fmt::format("{}", static_cast<float>(scalar.real(0)));
  return std::to_string(scalar.integer(0));
}

void print_unsaved(const Signature& signature, const Arguments& arguments,
                   const Invocation& invocation, const RunFlags& flags) {
  for (const Signature::Slot& slot : signature.slots()) {
    if (!slot.is_written() || slot.is_shape || flags.outputs.contains(slot.name)) continue;
    if (!slot.is_scalar()) {
      warn({fmt::format("{0} was not saved; add --output {0}=FILE.npy", slot.name)});
    } else if (!invocation.json) {
      fmt::print("{} = {}\n", slot.name, scalar_text(arguments.arrays.at(slot.name)));
    }
  }
}

}  // namespace

void run_command(const Invocation& invocation, const RunFlags& flags) {
  // Mistakes in the arguments show before the build, which takes far longer.
  const Source source = read_source(invocation.files.front());
  const BuildOptions options = build_options(invocation.options);
  const Program program = read_interface(source, options);
  const Signature signature(program);
  check_input_names(program, flags.inputs);
  check_output_names(program, invocation, flags);
  NamedValues inputs = flags.inputs;
  const bool chooses_room = signature.find_size(kMaxExtent) &&
                            inputs.emplace(kMaxExtent, std::to_string(kFirstMaxExtent)).second;
  Arguments arguments = gather_arguments(signature, inputs);
  require_room_for_outputs(arguments, invocation, flags);

  const Build built = build_and_tell(source, options);
  if (chooses_room) {
    arguments = call_with_room(built, signature, arguments);
  } else {
    call(built, arguments);
  }
  keep_filled_parts(signature, arguments);

  write_outputs(arguments, invocation, flags);
  print_unsaved(signature, arguments, invocation, flags);
  if (invocation.json) print_run_json(built, arguments, flags.outputs);
}

}  // namespace dojo::cli

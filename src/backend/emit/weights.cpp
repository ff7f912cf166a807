#include "backend/emit/weights.h"

#include "backend/emit/text.h"
#include "emit_c.h"

namespace dojo::emit {
namespace {

struct LoadingErrors {
  explicit LoadingErrors(ErrorCodes& errors)
      : unreadable(
            errors.code("ERROR_WEIGHTS_UNREADABLE", "the weights file cannot be opened or mapped")),
        not_weights(errors.code("ERROR_NOT_WEIGHTS", "the file is not a weights file of Dojo's")),
        other_format(errors.code("ERROR_WEIGHTS_FORMAT",
                                 "the weights file has another version of the format")),
        other_build(errors.code("ERROR_WEIGHTS_MISMATCH",
                                "the weights file belongs to another build, whose layout differs")),
        damaged(errors.code("ERROR_WEIGHTS_DAMAGED", "the weights file is truncated or damaged")) {}

  std::string unreadable;
  std::string not_weights;
  std::string other_format;
  std::string other_build;
  std::string damaged;
};

}  // namespace

void add_loading_errors(ErrorCodes& errors) { static_cast<void>(LoadingErrors(errors)); }

std::string print_loader_includes(const LoweredModel& model) {
  return std::string(model.embedded ? "" : c_text::loader_includes);
}

std::string print_loader(const LoweredModel& model, Unit& unit) {
  return filled(model.embedded ? c_text::loader_embedded : c_text::loader,
                {{"name", unit.name},
                 {"ok", unit.errors.ok()},
                 {"wrong_processor", unit.errors.wrong_processor()},
                 {"out_of_memory", unit.errors.out_of_memory()}});
}

std::string print_weights_mapping(const LoweredModel& model, Unit& unit) {
  if (model.embedded) {
    return filled(
        c_text::weights_embedded,
        {{"name", unit.name}, {"ok", unit.errors.ok()}, {"bytes", octal_lines(*model.embedded)}});
  }
  std::vector<std::string> words;
  for (const std::uint64_t word : weights_preamble(model.layout)) {
    words.push_back(fmt::format("{:#018x}u", word));
  }
  const LoadingErrors errors(unit.errors);
  return filled(c_text::weights_mapping,
                {{"name", unit.name},
                 {"header", "\n  " + joined(words)},
                 {"takes_no_hash", model.layout.is_only_one_possible ? "1" : "0"},
                 {"ok", unit.errors.ok()},
                 {"unreadable", errors.unreadable},
                 {"not_weights", errors.not_weights},
                 {"other_format", errors.other_format},
                 {"other_build", errors.other_build},
                 {"damaged", errors.damaged}});
}

}  // namespace dojo::emit

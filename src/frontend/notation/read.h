#pragma once

#include <string>
#include <string_view>

#include "core/ir/program.h"
#include "core/model/model.h"
#include "frontend/notation/reading.h"

namespace dojo {

/// Parses and checks every kernel of a `.dojo` text. An Error reads `file:3:18: error: ...`, with
/// the line and a caret under it.
Module read_module(std::string_view text, const std::string& file, const Reading& reading = {});

/// The text's last kernel.
Program read_program(std::string_view text, const std::string& file = "<text>");

/// The same for what Dojo printed of a finalised program, or of an interface. Nothing is proved
/// again, so it is quick, and no subscript is marked as checked.
Program read_printed(std::string_view text);

struct ChosenModel {
  ModelDefinition definition;
  std::size_t entry = 0;
};

/// Whether `name` is that of a model, `MODEL.ENTRY` or an entry; or if it is empty, whether the
/// text ends with a model. False if the text cannot be parsed.
bool chooses_model(std::string_view text, const std::string& name);

/// Each model's name, and `MODEL.ENTRY` where it has several entries.
std::vector<std::string> model_names(std::string_view text);

/// That model. Unless an entry is named, its last is chosen.
ChosenModel read_model(std::string_view text, const std::string& file, const std::string& name = "",
                       const Sizes& fixed = {}, bool is_for_gradient = false);

}  // namespace dojo

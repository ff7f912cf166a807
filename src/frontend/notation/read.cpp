#include "frontend/notation/read.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/finalise.h"
#include "frontend/notation/elaborate.h"
#include "frontend/notation/models.h"
#include "frontend/notation/parse.h"
#include "frontend/notation/repeats.h"
#include "frontend/notation/source.h"

namespace dojo {
namespace {

/// Gives what goes wrong its file, line and caret.
template <class Read>
auto read_syntax(std::string_view text, const std::string& file, const Read& read) {
  const std::string source = notation::clean_source(text, file);
  try {
    return read(notation::parse(source));
  } catch (const SourceError& error) {
    throw Error(notation::render_error(error, source, file));
  } catch (const Error& error) {
    fail("{}: error: {}", file, error.what());
  }
}

Module finalised_kernels(const notation::FileSyntax& syntax, const std::string& file,
                         const Reading& reading) {
  Module module = notation::elaborate(syntax.kernels, file, reading);
  std::ranges::transform(module.kernels, module.kernels.begin(), finalise);
  return module;
}

struct ModelChoice {
  const notation::ModelSyntax* model = nullptr;
  std::size_t entry = 0;
};

std::optional<ModelChoice> find_model(const notation::FileSyntax& syntax, const std::string& name) {
  if (name.empty() && !syntax.ends_with_model) return std::nullopt;
  for (const notation::ModelSyntax& model : syntax.models | std::views::reverse) {
    if (name.empty() || name == model.name) return ModelChoice{&model, model.entries.size() - 1};
    for (std::size_t entry = 0; entry < model.entries.size(); ++entry) {
      const std::string& own = model.entries[entry].name;
      const bool is_kernel =
          std::ranges::count(syntax.kernels, own, &notation::KernelSyntax::name) > 0;
      if (name == model.name + "." + own || (name == own && !is_kernel))
        return ModelChoice{&model, entry};
    }
  }
  return std::nullopt;
}

}  // namespace

Module read_module(std::string_view text, const std::string& file, const Reading& reading) {
  return read_syntax(text, file, [&](const notation::FileSyntax& syntax) {
    if (syntax.kernels.empty()) fail("it has no kernel");
    return finalised_kernels(syntax, file, reading);
  });
}

Program read_program(std::string_view text, const std::string& file) {
  return read_module(text, file).kernels.back();
}

Program read_printed(std::string_view text) {
  const std::string file = "<printed>";
  return read_syntax(text, file, [&](const notation::FileSyntax& syntax) {
    if (syntax.kernels.empty()) fail("it has no kernel");
    return notation::elaborate(syntax.kernels, file, {}).kernels.back();
  });
}

bool chooses_model(std::string_view text, const std::string& name) {
  if (text.find("model") == std::string_view::npos) return false;
  try {
    return read_syntax(text, "", [&](const notation::FileSyntax& syntax) {
      return find_model(syntax, name).has_value();
    });
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> model_names(std::string_view text) {
  return read_syntax(text, "", [](const notation::FileSyntax& syntax) {
    std::vector<std::string> names;
    for (const notation::ModelSyntax& model : syntax.models) {
      names.push_back(model.name);
      for (const notation::KernelSyntax& entry : model.entries) {
        if (model.entries.size() > 1) names.push_back(model.name + "." + entry.name);
      }
    }
    return names;
  });
}

ChosenModel read_model(std::string_view text, const std::string& file, const std::string& name,
                       const Sizes& fixed, bool is_for_gradient) {
  return read_syntax(text, file, [&](const notation::FileSyntax& syntax) {
    const std::optional<ModelChoice> choice = find_model(syntax, name);
    if (!choice)
      fail("{}", name.empty() ? "it does not end with a model" : "it has no model " + name);
    const notation::ModelSyntax model = notation::with_repeats_written_out(*choice->model, fixed);
    const Module module = finalised_kernels(syntax, file, {.is_for_gradient = is_for_gradient});
    return ChosenModel{notation::elaborate_model(model, module, file), choice->entry};
  });
}

}  // namespace dojo

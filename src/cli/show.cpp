#include "driver/build/show.h"

#include "cli/commands.h"
#include "cli/json.h"
#include "driver/build/read_model.h"

namespace dojo::cli {

void show_command(const Invocation& invocation) {
  const Source source = read_source(invocation.files.front());
  ModelDefinition model = read_definition(source, source_options(invocation.options)).definition;
  in_source(source, [&] { model = with_expert_moves(model); });
  if (invocation.json) {
    print_model_json(model.name, to_text(model));
  } else {
    fmt::print("{}", to_text(model));
  }
}

}  // namespace dojo::cli

#include "cli/commands.h"
#include "cli/json.h"
#include "driver/build/gradient.h"

namespace dojo::cli {

void grad_command(const Invocation& invocation) {
  const Gradient gradient =
      differentiate(read_source(invocation.files.front()), invocation.options, invocation.gradient);
  if (invocation.json) {
    print_gradient_json(gradient);
    return;
  }
  if (invocation.gradient.memory) fmt::print(stderr, "{}", gradient.plan);
  fmt::print("{}", gradient.text);
}

}  // namespace dojo::cli

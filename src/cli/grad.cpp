#include "cli/commands.h"
#include "cli/json.h"
#include "driver/build/gradient.h"

namespace dojo::cli {

void grad_command(const Invocation& invocation, const GradientRequest& request) {
  const Gradient gradient = differentiate(read_source(invocation.files.front()),
                                          build_options(invocation.options), request);
  if (invocation.json) {
    print_gradient_json(gradient);
    return;
  }
  if (request.memory) fmt::print(stderr, "{}", gradient.plan);
  fmt::print("{}", gradient.text);
}

}  // namespace dojo::cli

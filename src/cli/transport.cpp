#include "apps/transport/transport.h"

#include "cli/commands.h"
#include "cli/json.h"

namespace dojo::cli {
namespace {

void print_spectrum(const transport::Observables& found) {
  fmt::print("# {:>12} {:>14} {:>14}\n", "energy/eV", "transmission", "dos*eV");
  for (std::int64_t at = 0; at < found.energies.count(); ++at) {
    fmt::print("{:14.8g} {:14.8g} {:14.8g}\n", found.energies.real(at), found.transmission.real(at),
               found.dos.real(at));
  }
}

}  // namespace

void transport_command(const Invocation& invocation, const transport::Request& flags) {
  transport::Request request = flags;
  if (!invocation.files.empty()) request.device = invocation.files.front();
  request.options = invocation.options;
  request.force = invocation.force;
  const std::optional<transport::Results> results = transport::run(
      request, {.tell = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }});
  if (!results) return;
  if (invocation.json) return print_document(transport::results_json(*results));
  const std::string current = fmt::format("current {:.6g} A", results->current());
  if (!request.folder.empty()) return fmt::print("{}\n{}\n", current, request.folder.string());
  if (results->settings.bias != 0) fmt::print("# {}\n", current);
  print_spectrum(results->observables);
}

}  // namespace dojo::cli

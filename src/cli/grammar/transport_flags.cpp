#include "cli/grammar/transport_flags.h"

#include <cmath>

#include "cli/grammar/typed_flags.h"

namespace dojo::cli {
namespace {

std::optional<transport::Window> as_window(const std::string& text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos || text.find("...") != std::string::npos) return std::nullopt;
  const std::optional<double> low = parse_number<double>(text.substr(0, dots));
  const std::optional<double> high = parse_number<double>(text.substr(dots + 2));
  if (!low || !high || !std::isfinite(*high - *low) || *low > *high) return std::nullopt;
  return transport::Window{*low, *high};
}

std::optional<std::int64_t> as_point_count(const std::string& text) {
  const std::optional<std::int64_t> count = parse_number<std::int64_t>(text);
  return count > 0 ? count : std::nullopt;
}

}  // namespace

void add_transport_flags(CLI::App& command, transport::Request& request) {
  CLI::Option* const energies =
      add_converted(command, "--energies", "a rising range such as -3.5..1", request.window,
                    as_window)
          ->description("The first and the last energy, in eV")
          ->type_name("LOW..HIGH");
  CLI::Option* const points =
      add_converted(command, "--points", "a whole number above 0", request.points, as_point_count)
          ->description("How many energies")
          ->type_name("N");
  command
      .add_option("--hamiltonian", request.hamiltonian,
                  "Or a perfect wire, from Wannier90's NAME_hr.dat")
      ->type_name("FILE")
      ->excludes("DEVICE")
      ->needs(energies, points);
  command.add_option("-o", request.folder, "Where to write arrays, plots and a checkpoint")
      ->type_name("DIR");
  command.add_flag("--gradient", request.finds_gradient,
                   "Find the slope of the ballistic current in the potential too");
  add_number(command, "--parts", request.parts, 1)
      ->description("Among ranks, split the device into this many parts");
}

}  // namespace dojo::cli

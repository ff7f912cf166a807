#include "apps/transport/transport.h"

#include <algorithm>
#include <cmath>

#include "apps/transport/checkpoint.h"
#include "apps/transport/gw.h"
#include "support/cores.h"
#include "support/error.h"
#include "support/stopwatch.h"

namespace dojo::transport {
namespace {

/// In thermal energies from a Fermi level. Less than 1% of the current is beyond.
constexpr double kThermalReach = 5;

Settings settings_of(const Request& request) {
  Settings settings = request.device.empty() ? Settings() : read_settings(request.device);
  if (request.device.empty()) settings.hamiltonian.wannier = request.hamiltonian;
  if (request.window) settings.window = request.window;
  if (request.points) settings.points = request.points;
  if (!settings.window || !settings.points)
    fail("give the energies: low, high and points under [energies], or --energies and --points");
  const auto [low, high] = *settings.window;
  if (*settings.points > kMostEnergies) fail("there can be at most {} energies", kMostEnergies);
  if ((*settings.points == 1) != (low == high))
    fail("the energies from {} to {} cannot be {} in number", low, high, *settings.points);
  if (settings.coulomb && *settings.points < 2) fail("GW needs more than one energy");
  if (request.finds_gradient && settings.coulomb)
    fail("--gradient is of the ballistic current, and this device has a Coulomb matrix");
  if (request.finds_gradient && request.parts > 1) fail("--gradient cannot be used with --parts");
  return settings;
}

void warn_of_energies(const Settings& settings, const Tell& tell) {
  if (settings.bias == 0) return;
  const double reach = (std::abs(settings.bias) / 2) + (kThermalReach * settings.thermal_energy());
  const auto [low, high] = settings.window.value();
  if (low > settings.fermi_level - reach || high < settings.fermi_level + reach) {
    tell(
        fmt::format("warning: current flows from {:.4g} to {:.4g} eV, and only what is between "
                    "{:g} and {:g} eV is counted",
                    settings.fermi_level - reach, settings.fermi_level + reach, low, high));
  }
  if (settings.spacing() > std::max(std::abs(settings.bias) / 4, 2 * settings.thermal_energy())) {
    tell(
        fmt::format("warning: the energies are {:.3g} eV apart, which is too coarse for the "
                    "current at this bias and temperature",
                    settings.spacing()));
  }
}

/// Launchers start a rank for each core, unless they are told otherwise.
int threads_of(const Request& request, const Ranks& ranks) {
  if (request.options.threads > 0) return request.options.threads;
  return ranks.size() > 1 ? 1 : usable_cores();
}

/// Returns the residual of each iteration.
std::vector<double> converge(const Request& request, const Problem& problem, const GwLoop& loop,
                             const SelfEnergy& sigma, const Tell& tell) {
  std::optional<Checkpoint> checkpoint;
  std::vector<double> residuals;
  if (!request.folder.empty()) {
    checkpoint.emplace(request.folder / "checkpoint", problem, request.force);
    residuals = checkpoint->resume(sigma);
    if (!residuals.empty()) tell(fmt::format("resuming after iteration {}", residuals.size()));
  }
  const GwSettings& gw = problem.settings.gw;
  while (std::ssize(residuals) < gw.iterations &&
         (residuals.empty() || residuals.back() > gw.tolerance)) {
    const Stopwatch stopwatch;
    residuals.push_back(loop.iterate(sigma));
    if (!std::isfinite(residuals.back()))
      fail("GW diverged in iteration {}; lower gw.mixing", residuals.size());
    if (checkpoint) checkpoint->save(sigma, residuals);
    tell(fmt::format("iteration {}: residual {:.2e}, {:.4g} s", residuals.size(), residuals.back(),
                     stopwatch.seconds()));
  }
  return residuals;
}

SelfEnergy zero_self_energy(const Layout& layout) {
  SelfEnergy sigma;
  for (const auto part : kSelfEnergyParts) {
    sigma.*part = Array::zeros(Type::C128, {layout.energies().size(), layout.elements().size()});
  }
  return sigma;
}

std::optional<Results> solve_problem(const Request& request, const Problem& problem,
                                     const std::optional<GwKernels>& gw_kernels, const Tell& tell) {
  const Electrons electrons(problem);
  std::optional<SelfEnergy> sigma;
  std::vector<double> residuals;
  if (gw_kernels) {
    sigma = zero_self_energy(problem.layout);
    residuals = converge(request, problem, GwLoop(problem, electrons, *gw_kernels), *sigma, tell);
  }
  const std::optional<Observables> found =
      observe(problem, electrons, sigma ? &*sigma : nullptr, request.finds_gradient, tell);
  if (!found) return std::nullopt;
  const std::filesystem::path& file = request.device.empty() ? request.hamiltonian : request.device;
  return Results{file.filename().string(), problem.settings, *found, residuals};
}

[[noreturn]] void fail_to_converge(const Request& request, const Results& results) {
  const std::vector<double>& residuals = results.residuals;
  const bool is_falling = residuals.back() == std::ranges::min(residuals);
  fail(
      "GW did not converge in {} iterations: the residual is {:.2e}, and the tolerance is {:g}. "
      "{}{}",
      residuals.size(), residuals.back(), results.settings.gw.tolerance,
      is_falling ? "It is still falling, so raise gw.iterations"
                 : "It has been lower, so reduce gw.mixing or add energies",
      request.folder.empty()
          ? ""
          : fmt::format(". {} has the results so far, and a checkpoint", request.folder.string()));
}

}  // namespace

std::optional<Results> run(const Request& request, const Hooks& hooks) {
  const Settings settings = settings_of(request);
  const Device device = read_device(settings);
  if (!request.folder.empty()) require_room_for_results(request);

  const Algebra algebra(device.orbitals(), request.options);
  const Spectra spectra(request.options);
  std::optional<GwKernels> gw_kernels;
  if (device.coulomb) {
    gw_kernels.emplace(Algebra(2 * device.orbitals(), request.options),
                       Convolutions(settings.points.value(), settings.spacing(), request.options));
  }

  const Ranks ranks = hooks.join_ranks();
  const Tell tell = ranks.is_first() ? hooks.tell : [](const std::string& /*line*/) {};
  const Layout layout(ranks, {settings.points.value(), device.blocks(), device.orbitals()},
                      request.parts, threads_of(request, ranks));
  warn_of_energies(settings, tell);
  std::optional<Results> results =
      solve_problem(request, {settings, device, layout, algebra, spectra}, gw_kernels, tell);
  ranks.leave();

  if (results && !request.folder.empty()) write_results(request.folder, *results);
  if (results && !results->has_converged()) fail_to_converge(request, *results);
  return results;
}

}  // namespace dojo::transport

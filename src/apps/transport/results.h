// What a run found, and its files.
#pragma once

#include "apps/transport/observe.h"
#include "apps/transport/request.h"
#include "support/json.h"

namespace dojo::transport {

struct Results {
  /// Of the device's file.
  std::string name;
  Settings settings;
  Observables observables;
  /// Of each iteration of GW, with those before a checkpoint.
  std::vector<double> residuals;

  bool has_converged() const {
    return residuals.empty() || residuals.back() <= settings.gw.tolerance;
  }
  /// Out of the left lead, in amperes.
  double current() const { return reals(observables.currents).front(); }
};

/// Without the arrays over both energies and blocks.
Json results_json(const Results& results);

/// Fails if write_results() would replace a file that is not Dojo's.
void require_room_for_results(const Request& request);
void write_results(const std::filesystem::path& folder, const Results& results);

}  // namespace dojo::transport

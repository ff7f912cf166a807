#include "apps/transport/results.h"

#include "apps/transport/page.h"
#include "support/error.h"
#include "support/npy.h"

namespace dojo::transport {
namespace {

constexpr std::string_view kStartOfResults = R"({"format":"dojo-transport-results",)";
constexpr std::string_view kResultsFile = "results.json";
constexpr std::string_view kPageFile = "transport.html";
constexpr std::string_view kGradientFile = "gradient.npy";

constexpr std::array<std::pair<std::string_view, Array Observables::*>, 7> kArrayFiles{{
    {"energies.npy", &Observables::energies},
    {"transmission.npy", &Observables::transmission},
    {"dos.npy", &Observables::dos},
    {"local_dos.npy", &Observables::local_dos},
    {"charge.npy", &Observables::charge},
    {"spectral_current.npy", &Observables::spectral_current},
    {"currents.npy", &Observables::currents},
}};

Json json_of(const Array& array) {
  if (array.shape().size() == 1) return std::vector(reals(array).begin(), reals(array).end());
  Json rows = Json::array();
  for (std::int64_t row = 0; row < array.shape()[0]; ++row) {
    rows.push_back(json_of(row_of(array, row)));
  }
  return rows;
}

}  // namespace

Json results_json(const Results& results) {
  const Observables& found = results.observables;
  Json json;
  json["energies"] = json_of(found.energies);
  json["transmission"] = json_of(found.transmission);
  json["dos"] = json_of(found.dos);
  json["charge"] = json_of(found.charge);
  json["current"] = results.current();
  json["currents"] = json_of(found.currents);
  if (found.gradient) json["gradient"] = json_of(*found.gradient);
  json["converged"] = results.has_converged();
  json["residuals"] = results.residuals;
  return json;
}

void require_room_for_results(const Request& request) {
  const std::filesystem::path& folder = request.folder;
  make_directories(folder);
  for (const auto& [name, array] : kArrayFiles) {
    require_replaceable(folder / name, FileKind::Array, request.force);
  }
  if (request.finds_gradient)
    require_replaceable(folder / kGradientFile, FileKind::Array, request.force);
  require_replaceable(folder / kPageFile, FileKind::Page, request.force);
  if (!request.force.is_given && holds_other_than(folder / kResultsFile, kStartOfResults))
    refuse_to_replace(folder / kResultsFile, request.force);
}

void write_results(const std::filesystem::path& folder, const Results& results) {
  const Observables& found = results.observables;
  StagedFiles files;
  for (const auto& [name, array] : kArrayFiles) {
    stage_npy(files, folder / name, found.*array);
  }
  if (found.gradient) stage_npy(files, folder / kGradientFile, *found.gradient);
  const std::string fields = json_text(results_json(results)).substr(1);
  files.add(folder / kResultsFile, {kStartOfResults, R"("version":1,)", fields, "\n"});
  files.add(folder / kPageFile, {render_plots(results)});
  files.commit();
  // An earlier run's would pass for this one's.
  if (!found.gradient && std::filesystem::is_regular_file(folder / kGradientFile) &&
      is_replaceable(folder / kGradientFile, FileKind::Array)) {
    std::filesystem::remove(folder / kGradientFile);
  }
}

}  // namespace dojo::transport

#include "apps/transport/checkpoint.h"

#include <algorithm>

#include "support/error.h"
#include "support/hash.h"
#include "support/json.h"
#include "support/npy.h"

namespace dojo::transport {
namespace {

constexpr std::int64_t kCheckpointVersion = 1;
constexpr std::string_view kCheckpointFormat = "dojo-transport-checkpoint";

std::string identity_of(const Settings& settings, const Device& device) {
  std::string text = fmt::format(
      "{} {} {} {} {} {} {} {} {} {}", device.blocks(), device.orbitals(), settings.fermi_level,
      settings.bias, settings.temperature, settings.has_linear_drop, settings.broadening,
      settings.window.value().low, settings.window.value().high, settings.points.value());
  for (const Tridiagonal* matrix :
       {&device.hamiltonian, &device.overlap, &device.coulomb.value()}) {
    for (const std::vector<Array>* blocks : {&matrix->diagonal, &matrix->upper}) {
      for (const Array& block : *blocks) {
        text += content_hash(block.view());
      }
    }
  }
  return content_hash(text + content_hash(device.potential.view()));
}

Range range_in(const JsonField& field, std::int64_t most) {
  const std::vector<JsonField> ends = field.elements();
  field.expect(ends.size() == 2, "a pair of numbers");
  const std::int64_t first = ends[0].whole_number(0, most);
  return {first, ends[1].whole_number(first, most)};
}

Range overlap_of(Range a, Range b) { return {std::max(a.first, b.first), std::min(a.end, b.end)}; }

/// Returns how many of this rank's values the piece held.
std::int64_t load_piece(const std::filesystem::path& path, const JsonField& entry,
                        const Layout& layout, const SelfEnergy& sigma) {
  const Range energies = range_in(entry["energies"], layout.extents().energies);
  const Range elements = range_in(entry["elements"], layout.extents().elements());
  const Range rows = overlap_of(energies, layout.energies());
  const Range columns = overlap_of(elements, layout.elements());
  if (rows.size() <= 0 || columns.size() <= 0) return 0;
  const Array piece = read_npy(path);
  const std::vector<std::int64_t> shape{std::ssize(kSelfEnergyParts), energies.size(),
                                        elements.size()};
  if (piece.type() != Type::C128 || piece.shape() != shape)
    fail("{} is not the array that the manifest describes", path.string());
  std::int64_t index = 0;
  for (const auto part : kSelfEnergyParts) {
    const Array source = rows_of(row_of(piece, index++), rows.shifted(-energies.first));
    set_columns(rows_of(sigma.*part, rows.shifted(-layout.energies().first)),
                columns.first - layout.elements().first,
                columns_of(source, columns.shifted(-elements.first)));
  }
  return rows.size() * columns.size();
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path folder, const Problem& problem, const Force& force)
    : folder_(std::move(folder)),
      layout_(problem.layout),
      force_(force),
      identity_(identity_of(problem.settings, problem.device)) {}

std::filesystem::path Checkpoint::piece_path(std::size_t iteration, std::size_t rank) const {
  return folder_ / fmt::format("sigma-{}-{}.npy", iteration, rank);
}

std::vector<double> Checkpoint::read(const SelfEnergy& sigma) const {
  const Json json = parse_json(read_file(manifest_path()), "a checkpoint's manifest");
  const JsonField manifest(json, "manifest");
  if (manifest["format"].text() != kCheckpointFormat) fail("it is not one of dojo transport");
  if (const std::int64_t version = manifest["version"].whole_number(1);
      version > kCheckpointVersion)
    fail("it is of version {}, which needs a newer Dojo", version);
  if (manifest["identity"].text() != identity_)
    fail("it is of other matrices, energies or conditions");
  std::vector<double> residuals;
  for (const JsonField& residual : manifest["residuals"].elements()) {
    residuals.push_back(residual.number());
  }
  std::int64_t loaded = 0;
  std::size_t rank = 0;
  for (const JsonField& entry : manifest["pieces"].elements()) {
    loaded += load_piece(piece_path(residuals.size(), rank++), entry, layout_, sigma);
  }
  if (loaded != sigma.lesser.count()) fail("its pieces do not cover the device");
  return residuals;
}

std::vector<double> Checkpoint::resume(const SelfEnergy& sigma) const {
  make_directories(folder_);
  if (force_.is_given) {
    if (layout_.ranks().is_first()) {
      std::filesystem::remove(manifest_path());
      remove_pieces_but(0);
    }
    layout_.ranks().wait_for_all();
  }
  if (force_.is_given || !std::filesystem::exists(manifest_path())) return {};
  try {
    return read(sigma);
  } catch (const Error& error) {
    fail("cannot resume from {}: {}; choose another -o, or start afresh with {}", folder_.string(),
         error.what(), force_.spelling);
  }
}

void Checkpoint::remove_pieces_but(std::size_t iteration) const {
  const std::string kept = fmt::format("sigma-{}-", iteration);
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::filesystem::path& path = entry.path();
    const std::string name = path.filename().string();
    const bool is_piece = name.starts_with("sigma-") && name.ends_with(".npy");
    if (is_piece && !name.starts_with(kept) && is_replaceable(path, FileKind::Array))
      std::filesystem::remove(path);
  }
}

void Checkpoint::save(const SelfEnergy& sigma, const std::vector<double>& residuals) const {
  const Ranks& ranks = layout_.ranks();
  const Array piece(Type::C128, {std::ssize(kSelfEnergyParts), layout_.energies().size(),
                                 layout_.elements().size()});
  std::int64_t index = 0;
  for (const auto part : kSelfEnergyParts) {
    set_columns(row_of(piece, index++), 0, sigma.*part);
  }
  const std::filesystem::path path = piece_path(residuals.size(), ranks.rank());
  require_replaceable(path, FileKind::Array, force_);
  StagedFiles files;
  stage_npy(files, path, piece);
  files.commit();
  ranks.wait_for_all();

  if (ranks.is_first()) {
    Json pieces = Json::array();
    for (int rank = 0; rank < ranks.size(); ++rank) {
      const Range energies = layout_.energies_of(rank);
      const Range elements = layout_.elements_of(rank);
      pieces.push_back({{"energies", {energies.first, energies.end}},
                        {"elements", {elements.first, elements.end}}});
    }
    const Json manifest{{"format", kCheckpointFormat},
                        {"version", kCheckpointVersion},
                        {"identity", identity_},
                        {"residuals", residuals},
                        {"pieces", pieces}};
    write_file(manifest_path(), json_text(manifest) + "\n");
    remove_pieces_but(residuals.size());
  }
}

}  // namespace dojo::transport

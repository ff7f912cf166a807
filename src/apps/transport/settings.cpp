#include "apps/transport/settings.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/files.h"
#include "support/suggest.h"
#include "support/text.h"

namespace dojo::transport {
namespace {

/// In eV for each kelvin.
constexpr double kBoltzmann = 8.617333262e-5;

/// A table of the file, whose mistakes are reported at their lines.
class Section {
 public:
  Section(std::filesystem::path file, const toml::table& table, std::string prefix,
          const std::vector<std::string>& keys)
      : file_(std::move(file)), table_(table), prefix_(std::move(prefix)) {
    for (const auto& [key, value] : table) {
      const std::string name(key.str());
      if (std::ranges::find(keys, name) != keys.end()) continue;
      const std::string hint = did_you_mean(name, keys);
      fail_on(value, fmt::format("unknown key {}{}", in_quotes(prefix_ + name),
                                 hint.empty() ? "; the keys here are " + listed(keys) : hint));
    }
  }

  const toml::node* find(const std::string& key) const { return table_.get(key); }

  void expect(bool holds, const std::string& key, std::string_view what) const {
    if (holds) return;
    if (const toml::node* node = find(key))
      fail_on(*node, fmt::format("{}{} must be {}", prefix_, key, what));
    fail_on(table_, fmt::format("{}{} is missing; it must be {}", prefix_, key, what));
  }

  std::optional<Section> section(const std::string& key,
                                 const std::vector<std::string>& keys) const {
    if (find(key) == nullptr) return std::nullopt;
    expect(find(key)->is_table(), key, "a table of " + listed(keys));
    return Section(file_, *find(key)->as_table(), key + ".", keys);
  }

  double number(const std::string& key, std::optional<double> usual = std::nullopt) const {
    const std::optional<double> value = find(key) == nullptr ? usual : find(key)->value<double>();
    expect(value && std::isfinite(*value), key, "a number");
    return *value;
  }

  std::optional<std::int64_t> count(const std::string& key, std::int64_t least,
                                    std::int64_t most) const {
    if (find(key) == nullptr) return std::nullopt;
    const auto value = find(key)->is_number() ? find(key)->value<std::int64_t>() : std::nullopt;
    expect(value && least <= *value && *value <= most, key,
           fmt::format("a whole number from {} to {}", least, most));
    return value;
  }

  std::filesystem::path path(const std::string& key, std::string_view what) const {
    const std::string name = table_[key].value_or(std::string());
    expect(!name.empty(), key, what);
    return file_.parent_path() / name;
  }

 private:
  [[noreturn]] void fail_on(const toml::node& node, const std::string& message) const {
    const toml::source_position place = node.source().begin;
    fail("{}:{}:{}: error: {}", file_.string(), place.line, place.column, message);
  }

  std::filesystem::path file_;
  const toml::table& table_;
  std::string prefix_;
};

MatrixFiles matrix_files(const Section& top, const std::string& key) {
  if (top.find(key) != nullptr && top.find(key)->is_table()) {
    const Section files = top.section(key, {"diagonal", "upper"}).value();
    return {.diagonal = files.path("diagonal", "the path of a .npy file"),
            .upper = files.path("upper", "the path of a .npy file")};
  }
  constexpr std::string_view kForms =
      R"(the path of a Wannier90 _hr.dat, or { diagonal = "A.npy", upper = "B.npy" })";
  const std::filesystem::path path = top.path(key, kForms);
  top.expect(path.extension() != ".npy", key, kForms);
  return {.wannier = path};
}

void read_potential_setting(const Section& top, Settings& settings) {
  constexpr std::string_view kForms = "a list of numbers, or the path of a .npy file";
  const toml::node* const node = top.find("potential");
  if (node == nullptr) return;
  if (!node->is_array()) {
    settings.potential_file = top.path("potential", kForms);
    return;
  }
  for (const toml::node& element : *node->as_array()) {
    settings.potential.push_back(element.value_or(std::nan("")));
    top.expect(std::isfinite(settings.potential.back()), "potential", kForms);
  }
  top.expect(!settings.potential.empty(), "potential", kForms);
}

void read_structure(const Section& top, Settings& settings) {
  settings.hamiltonian = matrix_files(top, "hamiltonian");
  if (top.find("overlap") != nullptr) settings.overlap = matrix_files(top, "overlap");
  if (top.find("coulomb") != nullptr) settings.coulomb = matrix_files(top, "coulomb");
  settings.blocks = top.count("blocks", 2, kMostBlocks);
  settings.reach = top.count("reach", 1, 1000);
  if (const auto axis = top.count("axis", 1, 3)) settings.axis = *axis - 1;
  read_potential_setting(top, settings);
}

void read_conditions(const Section& top, Settings& settings) {
  settings.fermi_level = top.number("fermi_level", settings.fermi_level);
  settings.bias = top.number("bias", settings.bias);
  settings.temperature = top.number("temperature", settings.temperature);
  top.expect(settings.temperature >= 0, "temperature", "0 or more, in kelvins");
  settings.broadening = top.number("broadening", settings.broadening);
  top.expect(settings.broadening > 0, "broadening", "above 0");
  if (const toml::node* node = top.find("drop")) {
    const std::string drop = node->value_or(std::string());
    top.expect(drop == "linear" || drop == "none", "drop", R"("linear" or "none")");
    settings.has_linear_drop = drop == "linear";
  }
  if (const auto energies = top.section("energies", {"low", "high", "points"})) {
    settings.window = Window{energies->number("low"), energies->number("high")};
    energies->expect(settings.window->low <= settings.window->high, "high", "at least low");
    settings.points = energies->count("points", 1, kMostEnergies);
  }
}

void read_gw(const Section& top, GwSettings& gw) {
  const auto section = top.section("gw", {"mixing", "tolerance", "iterations"});
  if (!section) return;
  top.expect(top.find("coulomb") != nullptr, "coulomb", "given for GW");
  gw.mixing = section->number("mixing", gw.mixing);
  section->expect(gw.mixing > 0 && gw.mixing <= 1, "mixing", "above 0, and at most 1");
  gw.tolerance = section->number("tolerance", gw.tolerance);
  section->expect(gw.tolerance > 0, "tolerance", "above 0");
  gw.iterations = section->count("iterations", 1, 1'000'000).value_or(gw.iterations);
}

toml::table parse_toml(const std::filesystem::path& path) {
  try {
    return toml::parse(read_file(path));
  } catch (const toml::parse_error& error) {
    const toml::source_position place = error.source().begin;
    fail("{}:{}:{}: error: not TOML: {}", path.string(), place.line, place.column,
         error.description());
  }
}

}  // namespace

double Settings::thermal_energy() const { return kBoltzmann * temperature; }

double Settings::spacing() const {
  const auto [low, high] = window.value();
  return points.value() > 1 ? (high - low) / static_cast<double>(points.value() - 1) : 0;
}

Settings read_settings(const std::filesystem::path& path) {
  if (path.filename().string().ends_with("_hr.dat"))
    fail("{} is not a TOML file; give it as --hamiltonian", path.string());
  const toml::table table = parse_toml(path);
  const Section top(path, table, "",
                    {"hamiltonian", "overlap", "coulomb", "blocks", "axis", "reach", "potential",
                     "fermi_level", "bias", "temperature", "drop", "broadening", "energies", "gw"});
  Settings settings;
  read_structure(top, settings);
  read_conditions(top, settings);
  read_gw(top, settings.gw);
  return settings;
}

}  // namespace dojo::transport

// What a device's TOML file says. Energies are in eV.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace dojo::transport {

inline constexpr std::int64_t kMostEnergies = std::int64_t{1} << 24;
inline constexpr std::int64_t kMostBlocks = std::int64_t{1} << 24;

/// A Wannier90 file, or else two .npy files.
struct MatrixFiles {
  std::filesystem::path wannier;
  std::filesystem::path diagonal;
  std::filesystem::path upper;
};

struct Window {
  double low = 0;
  double high = 0;
};

struct GwSettings {
  double mixing = 0.5;
  double tolerance = 1e-6;
  std::int64_t iterations = 100;
};

struct Settings {
  MatrixFiles hamiltonian;
  std::optional<MatrixFiles> overlap;
  /// With it, the run is of GW.
  std::optional<MatrixFiles> coulomb;
  std::optional<std::int64_t> blocks;
  /// Of Wannier90's files: the lattice vector along the device, from 0; and the most cells between
  /// two orbitals that are coupled.
  std::optional<std::int64_t> axis;
  std::optional<std::int64_t> reach;
  /// One or neither is given.
  std::filesystem::path potential_file;
  std::vector<double> potential;

  double fermi_level = 0;
  double bias = 0;
  /// In kelvins.
  double temperature = 300;
  /// Whether the bands move with the bias, which then falls evenly along the device.
  bool has_linear_drop = true;
  double broadening = 1e-5;
  std::optional<Window> window;
  std::optional<std::int64_t> points;
  GwSettings gw;

  double left_level() const { return fermi_level + (bias / 2); }
  double right_level() const { return fermi_level - (bias / 2); }
  double thermal_energy() const;
  /// Between two energies. It is 0 if there is only one.
  double spacing() const;
};

/// Its paths are taken from the file's folder.
Settings read_settings(const std::filesystem::path& path);

}  // namespace dojo::transport

// Sigma after an iteration: a .npy file from each rank, and a manifest that says what each holds.
// The manifest is replaced last, so a run that is killed leaves a whole checkpoint.
#pragma once

#include "apps/transport/fields.h"
#include "apps/transport/problem.h"
#include "support/ownership.h"

namespace dojo::transport {

/// Every rank makes the same calls, and sees the same folder.
class Checkpoint {
 public:
  Checkpoint(std::filesystem::path folder, const Problem& problem, const Force& force);

  /// Fills this rank's share of `sigma`, whatever ranks wrote it, and returns the residual of each
  /// iteration so far. That of another problem is an error. Force removes any that is there.
  std::vector<double> resume(const SelfEnergy& sigma) const;
  void save(const SelfEnergy& sigma, const std::vector<double>& residuals) const;

 private:
  std::filesystem::path manifest_path() const { return folder_ / "manifest.json"; }
  std::filesystem::path piece_path(std::size_t iteration, std::size_t rank) const;
  std::vector<double> read(const SelfEnergy& sigma) const;
  void remove_pieces_but(std::size_t iteration) const;

  std::filesystem::path folder_;
  const Layout& layout_;
  Force force_;
  /// Of all that Sigma depends on.
  std::string identity_;
};

}  // namespace dojo::transport

// The equations of the screened interaction, W = V + V P W.
//
// I - V P has five bands of blocks, and V P< V has seven. But the matrix K = [I, -V; -P, I] has
// three, in blocks of twice the size. W is the top right of inv(K), and W< is the top left of
// inv(K) [0, 0; 0, P<] inv(K)'. So the solver of G serves here too.
#pragma once

#include "apps/transport/device.h"
#include "apps/transport/fields.h"

namespace dojo::transport {

class Screening {
 public:
  /// `doubled` is for blocks of twice the device's size.
  Screening(const Tridiagonal& coulomb, const Layout& layout, const Algebra& algebra,
            const Algebra& doubled);

  /// At as many frequencies as there are energies, from 0 up.
  Propagator screen(const SelfEnergy& polarisation) const;

 private:
  BlockSystem doubled_system(const SelfEnergy& polarisation, Range batch) const;
  void attach_lead(BlockSystem& system, Node end, Node inner) const;

  const Layout& layout_;
  const Algebra& algebra_;
  const Algebra& doubled_;
  /// [I, -V; 0, I], at each of this rank's places and their mirror images.
  std::map<Place, Array> bare_;
};

}  // namespace dojo::transport

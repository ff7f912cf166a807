// The slope of the ballistic current in the potential, by the adjoint of the solve.
//
// With T = tr(Gamma_L G Gamma_R G') and dG = G dH G, dT is tr(dH (M + M')), where
// M = G Gamma_R G' Gamma_L G. That takes G's first row and last column, which the pivots give.
#pragma once

#include "apps/transport/electrons.h"

namespace dojo::transport {

/// The block-tridiagonal part of M, times the difference of the leads' occupations. The device is
/// in one part.
std::map<Place, Blocks> current_response(const Algebra& algebra, const ChainSolution& solution,
                                         const Contacts& contacts, const Occupations& occupations);

}  // namespace dojo::transport

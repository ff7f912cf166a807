// Leads: blocks that repeat for ever.
#pragma once

#include <functional>
#include <optional>

#include "apps/transport/algebra.h"

namespace dojo::transport {

/// A(i, i), A(i, i + 1) and A(i + 1, i), for every i.
struct Lead {
  Blocks diagonal;
  Blocks upper;
  Blocks lower;
};

/// The block at the end of a lead, with all the others eliminated. Its inverse is the surface
/// Green's function.
struct Surfaces {
  /// Of a lead that lies to the left of the device; and to the right.
  Blocks left;
  Blocks right;
};

/// By the decimation of López Sancho, López Sancho and Rubio: each step removes every other block.
Surfaces decimate(const Algebra& algebra, Lead lead);

/// The same, if they satisfy their own equation. Where the diagonal is nearly singular and the
/// broadening is slight, a step makes huge terms, and what they cancel to is wrong.
std::optional<Surfaces> decimate_accurately(const Algebra& algebra, const Lead& lead);

/// Accurate at any broadening. Where decimation is not, it starts from a strong one, and Newton's
/// method follows the surfaces down from there.
Surfaces surfaces_by_continuation(const Algebra& algebra, double broadening,
                                  const std::function<Lead(double)>& lead_at);

/// The x of x = q + a x a', by doubling.
Blocks solve_lyapunov(const Algebra& algebra, Blocks a, Blocks q);

}  // namespace dojo::transport

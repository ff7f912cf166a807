#include "apps/transport/leads.h"

#include "support/error.h"

namespace dojo::transport {
namespace {

/// Each doubles the length of lead that is taken in.
constexpr int kMostDoublings = 80;
/// What is left out goes as the square of this.
constexpr double kNegligibleCoupling = 1e-9;
constexpr double kLargestResidual = 1e-7;

}  // namespace

Surfaces decimate(const Algebra& algebra, Lead lead) {
  const Blocks own = lead.diagonal;
  Surfaces surfaces{own, own};
  const auto coupling = [&] { return algebra.norm(lead.upper) + algebra.norm(lead.lower); };
  const double negligible = kNegligibleCoupling * coupling();
  for (int step = 0; step < kMostDoublings; ++step) {
    const Blocks inverse = algebra.inverse(lead.diagonal);
    const Blocks rightwards = algebra.product(lead.upper, inverse);
    const Blocks leftwards = algebra.product(lead.lower, inverse);
    surfaces.left = algebra.product(leftwards, lead.upper, -1, surfaces.left);
    surfaces.right = algebra.product(rightwards, lead.lower, -1, surfaces.right);
    lead.diagonal = algebra.sum(1, algebra.sum(1, surfaces.left, 1, surfaces.right), -1, own);
    lead.upper = algebra.product(rightwards, lead.upper, -1);
    lead.lower = algebra.product(leftwards, lead.lower, -1);
    if (coupling() <= negligible) return surfaces;
  }
  fail("the decimation of a lead did not converge");
}

std::optional<Surfaces> decimate_accurately(const Algebra& algebra, const Lead& lead) {
  const auto holds = [&](const Blocks& surface, const Blocks& inward, const Blocks& outward) {
    const Blocks through = algebra.product(inward, algebra.inverse(surface));
    const Blocks expected = algebra.product(through, outward, -1, lead.diagonal);
    const double scale = algebra.norm(surface) + algebra.norm(lead.diagonal);
    return algebra.norm(algebra.sum(1, surface, -1, expected)) <= kLargestResidual * scale;
  };
  try {
    const Surfaces surfaces = decimate(algebra, lead);
    const bool both_hold = holds(surfaces.left, lead.lower, lead.upper) &&
                           holds(surfaces.right, lead.upper, lead.lower);
    return both_hold ? std::optional(surfaces) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Blocks solve_lyapunov(const Algebra& algebra, Blocks a, Blocks q) {
  for (int step = 0; step < kMostDoublings; ++step) {
    if (algebra.norm(a) <= kNegligibleCoupling) return q;
    q = algebra.product_adjoint(algebra.product(a, q), a, 1, q);
    a = algebra.product(a, a);
  }
  fail("the Lyapunov equation of a lead has no solution");
}

}  // namespace dojo::transport

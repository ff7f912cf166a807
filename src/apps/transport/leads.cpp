#include "apps/transport/leads.h"

#include <algorithm>

#include "support/error.h"

namespace dojo::transport {
namespace {

/// Each doubles the length of lead that is taken in.
constexpr int kMostDoublings = 80;
/// What is left out goes as the square of this.
constexpr double kNegligibleCoupling = 1e-9;
constexpr double kLargestResidual = 1e-7;
/// As a share of the coupling between blocks.
constexpr double kSafeBroadening = 1e-2;
constexpr double kBroadeningStep = 4;
constexpr double kRefinedResidual = 1e-13;
constexpr int kMostNewtonSteps = 12;

/// surface = diagonal - inward surface^-1 outward.
struct SurfaceEquation {
  Blocks diagonal;
  Blocks inward;
  Blocks outward;
};

SurfaceEquation left_equation(const Lead& lead) { return {lead.diagonal, lead.lower, lead.upper}; }
SurfaceEquation right_equation(const Lead& lead) { return {lead.diagonal, lead.upper, lead.lower}; }

struct Residual {
  Blocks blocks;
  double relative_size = 0;
};

Residual residual_of(const Algebra& algebra, const SurfaceEquation& equation,
                     const Blocks& surface) {
  const Blocks through = algebra.product(equation.inward, algebra.inverse(surface));
  const Blocks expected = algebra.product(through, equation.outward, -1, equation.diagonal);
  const Blocks difference = algebra.sum(1, expected, -1, surface);
  const double scale = algebra.norm(surface) + algebra.norm(equation.diagonal);
  return {difference, algebra.norm(difference) / scale};
}

bool holds(const Algebra& algebra, const SurfaceEquation& equation, const Blocks& surface) {
  return residual_of(algebra, equation, surface).relative_size <= kLargestResidual;
}

/// The x of x = q + a x b, by doubling. It ends only if waves fade into the lead, so Newton's
/// method cannot settle on a solution other than the retarded one.
Blocks solve_stein(const Algebra& algebra, Blocks a, Blocks b, Blocks q) {
  for (int step = 0; step < kMostDoublings; ++step) {
    if (algebra.norm(a) * algebra.norm(b) <= kNegligibleCoupling) return q;
    q = algebra.product(algebra.product(a, q), b, 1, q);
    a = algebra.product(a, a);
    b = algebra.product(b, b);
  }
  fail("the surface of a lead cannot be refined at so slight a broadening");
}

Blocks refined(const Algebra& algebra, const SurfaceEquation& equation, Blocks surface) {
  for (int step = 0; step < kMostNewtonSteps; ++step) {
    const Residual residual = residual_of(algebra, equation, surface);
    if (residual.relative_size <= kRefinedResidual) return surface;
    const Blocks inverse = algebra.inverse(surface);
    const Blocks change = solve_stein(algebra, algebra.product(equation.inward, inverse),
                                      algebra.product(inverse, equation.outward), residual.blocks);
    surface = algebra.sum(1, surface, 1, change);
  }
  if (!holds(algebra, equation, surface)) fail("the surface of a lead did not converge");
  return surface;
}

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
  try {
    const Surfaces surfaces = decimate(algebra, lead);
    const bool both_hold = holds(algebra, left_equation(lead), surfaces.left) &&
                           holds(algebra, right_equation(lead), surfaces.right);
    return both_hold ? std::optional(surfaces) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Surfaces surfaces_by_continuation(const Algebra& algebra, double broadening,
                                  const std::function<Lead(double)>& lead_at) {
  const Lead wanted = lead_at(broadening);
  if (const auto surfaces = decimate_accurately(algebra, wanted)) return *surfaces;

  double reached = std::max(broadening, kSafeBroadening * algebra.norm(wanted.upper));
  Surfaces surfaces = decimate(algebra, lead_at(reached));
  do {
    reached = std::max(reached / kBroadeningStep, broadening);
    const Lead lead = lead_at(reached);
    surfaces = {refined(algebra, left_equation(lead), surfaces.left),
                refined(algebra, right_equation(lead), surfaces.right)};
  } while (reached > broadening);
  return surfaces;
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

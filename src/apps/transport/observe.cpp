#include "apps/transport/observe.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numbers>

#include "apps/transport/gradient.h"
#include "support/stopwatch.h"

namespace dojo::transport {
namespace {

/// 2e²/h: amperes for each eV of an open channel.
constexpr double kConductanceQuantum = 7.748091729e-5;
constexpr double kSecondsBetweenLines = 10;
constexpr double kSpins = 2;
constexpr double kPerTurn = 1 / (2 * std::numbers::pi);

/// Fills tables of [this rank's energies, its blocks, orbitals], a batch of energies at a time.
class Observer {
 public:
  Observer(const Problem& problem, const Electrons& electrons, bool finds_gradient)
      : problem_(problem), algebra_(problem.algebra), electrons_(electrons) {
    if (finds_gradient) slopes_ = new_table();
  }

  void measure(Range batch, const SelfEnergy* sigma) const {
    const Contacts contacts = electrons_.contacts(batch);
    const BlockSystem system = electrons_.closed_system(batch, sigma);
    measure_transmission(batch, without_sources(problem_.layout, system), contacts);
    measure_occupied(batch, system, contacts);
  }

  std::optional<Observables> collect() const;

 private:
  using BlockAt = std::function<Blocks(Node, Node)>;

  Array new_table() const {
    const Layout& layout = problem_.layout;
    return Array::zeros(
        Type::F64, {layout.energies().size(), layout.blocks().size(), layout.extents().orbitals});
  }

  /// The real part of the diagonal of the sum of alpha a b' for each pair.
  void record(const Array& table, Range batch, Node node, Complex alpha,
              const std::vector<std::pair<Blocks, Blocks>>& pairs) const {
    const Array total = Array::zeros(Type::F64, {batch.size(), problem_.device.orbitals()});
    for (const auto& [a, b] : pairs) {
      algebra_.add_diagonal(alpha, a, b, total);
    }
    set_columns(rows_of(table, batch), node - problem_.layout.blocks().first, total);
  }

  /// Each orbital's share of the trace of alpha X S, as Mulliken divides it.
  void record_shares(const Array& table, Range batch, Complex alpha, const BlockAt& x) const {
    const Tridiagonal& overlap = problem_.device.overlap;
    const Range own = problem_.layout.blocks();
    for (Node node = own.first; node < own.end; ++node) {
      std::vector<std::pair<Blocks, Blocks>> pairs;
      const Node last = std::min(node + 1, problem_.device.blocks() - 1);
      for (Node other = std::max<Node>(node - 1, 0); other <= last; ++other) {
        const Blocks s =
            repeated(overlap.at(std::min(node, other), std::max(node, other)), batch.size());
        pairs.emplace_back(x(node, other), other < node ? algebra_.adjoint(s) : s);
      }
      record(table, batch, node, alpha, pairs);
    }
  }

  /// By the formula of Meir and Wingreen. `sign` is 1 for the flow into the lead.
  void record_contact(const Array& table, Range batch, Node node, double sign,
                      const Contact& contact, const Array& occupation,
                      const BlockSystem& solution) const {
    if (!contact.is_here()) return;
    const Blocks source = algebra_.weighed(occupation, contact.filled);
    record(table, batch, node, 2 * sign,
           {{algebra_.sum(-1, contact.retarded, 0, contact.retarded),
             solution.lesser.at({node, node})},
            {source, solution.retarded.at({node, node})}});
  }

  /// What reaches an empty lead on the right from a full one on the left.
  void measure_transmission(Range batch, const BlockSystem& system,
                            const Contacts& contacts) const {
    const Spectra& spectra = problem_.spectra;
    const Occupations one_way{spectra.ramp(1, 1, batch.size()), spectra.ramp(0, 0, batch.size())};
    const ChainSolution solution = electrons_.solve(system, contacts, one_way);
    record_contact(transmitted_, batch, problem_.device.blocks() - 1, 1, contacts.right,
                   one_way.right, solution.blocks);
    if (!slopes_) return;
    const std::map<Place, Blocks> response =
        current_response(algebra_, solution, contacts, electrons_.occupations(batch));
    record_shares(*slopes_, batch, 1, [&](Node row, Node column) {
      return algebra_.sum_adjoint(1, response.at({row, column}), 1, response.at({column, row}));
    });
  }

  void measure_occupied(Range batch, const BlockSystem& system, const Contacts& contacts) const {
    const Occupations occupations = electrons_.occupations(batch);
    const BlockSystem solution = electrons_.solve(system, contacts, occupations).blocks;
    record_shares(states_, batch, {0, kPerTurn}, [&](Node row, Node column) {
      return spectral_at(algebra_, solution, row, column);
    });
    record_shares(occupied_, batch, {0, -kPerTurn}, [&](Node row, Node column) {
      return lesser_at(algebra_, solution, row, column);
    });
    record_contact(inflow_, batch, 0, -1, contacts.left, occupations.left, solution);
    record_contact(outflow_, batch, problem_.device.blocks() - 1, 1, contacts.right,
                   occupations.right, solution);
    // Sigma's links carry current too, and only with them is it conserved.
    for (const Place& link : own_places(problem_.layout)) {
      if (link.first == link.second) continue;
      record(outflow_, batch, link.first, 2,
             {{system.retarded.at(link), lesser_at(algebra_, solution, link.first, link.second)},
              {system.lesser.at(link), solution.retarded.at(link)}});
    }
  }

  const Problem& problem_;
  const Algebra& algebra_;
  const Electrons& electrons_;
  Array states_ = new_table();
  Array occupied_ = new_table();
  /// From the left lead into the first block, and from each block to its right.
  Array inflow_ = new_table();
  Array outflow_ = new_table();
  /// Out of the last block.
  Array transmitted_ = new_table();
  std::optional<Array> slopes_;
};

std::optional<Observables> Observer::collect() const {
  const Layout& layout = problem_.layout;
  const Spectra& spectra = problem_.spectra;
  const auto by_block = [&](const Array& table, double scale = 1) {
    return layout.collect(spectra.total(table, 2, scale));
  };
  const Array states = by_block(states_, 1 / static_cast<double>(problem_.device.cells_per_block));
  const Array inflow = by_block(inflow_);
  const Array outflow = by_block(outflow_);
  const Array transmitted = by_block(transmitted_);
  const Array occupied = layout.collect(occupied_);
  const Array slopes = slopes_ ? layout.collect(*slopes_) : Array();
  if (!layout.ranks().is_first()) return std::nullopt;

  const std::int64_t blocks = problem_.device.blocks();
  const double spacing = problem_.settings.spacing();
  Observables found;
  found.energies = electrons_.energies();
  found.transmission = spectra.total(transmitted, 1);
  found.dos = spectra.total(states, 1, 1 / static_cast<double>(blocks));
  found.local_dos = states;
  found.potential = electrons_.potential();
  found.charge = spectra.total(occupied, 0, kSpins * spacing);
  found.spectral_current = Array(Type::F64, {layout.extents().energies, blocks + 1});
  set_columns(found.spectral_current, 0, columns_of(inflow, {0, 1}));
  set_columns(found.spectral_current, 1, outflow);
  found.currents = spectra.total(found.spectral_current, 0, kConductanceQuantum * spacing);
  if (slopes_) found.gradient = spectra.total(slopes, 0, kConductanceQuantum * spacing);
  return found;
}

}  // namespace

std::optional<Observables> observe(const Problem& problem, const Electrons& electrons,
                                   const SelfEnergy* sigma, bool finds_gradient, const Tell& tell) {
  const Observer observer(problem, electrons, finds_gradient);
  std::mutex mutex;
  Stopwatch since_line;
  std::int64_t done = 0;
  electrons.for_each_batch([&](Range batch) {
    observer.measure(batch, sigma);
    const std::scoped_lock lock(mutex);
    done += batch.size();
    if (since_line.seconds() < kSecondsBetweenLines) return;
    since_line = {};
    tell(fmt::format("{}% of the energies", 100 * done / problem.layout.energies().size()));
  });
  return observer.collect();
}

}  // namespace dojo::transport

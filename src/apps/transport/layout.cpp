#include "apps/transport/layout.h"

#include <algorithm>

#include "support/error.h"
#include "support/parallel.h"

namespace dojo::transport {
namespace {

void for_each_run(std::int64_t count, std::int64_t run, int threads,
                  const std::function<void(Range)>& work) {
  share_jobs((count + run - 1) / run, threads, [&](std::size_t job, std::size_t /*thread*/) {
    const std::int64_t first = static_cast<std::int64_t>(job) * run;
    work({first, std::min(first + run, count)});
  });
}

}  // namespace

Layout::Layout(const Ranks& ranks, const Extents& extents, int parts, int threads)
    : ranks_(ranks), extents_(extents), parts_(parts), threads_(threads) {
  if (ranks.size() % parts != 0) {
    fail("--parts {} needs a multiple of {} ranks, under mpirun or srun, and has {}", parts, parts,
         ranks.size());
  }
  if (extents.blocks / parts < 2) {
    fail("--parts {} needs two blocks for each part, and the device has {}", parts, extents.blocks);
  }
  if (extents.energies < groups()) {
    fail("{} ranks cannot share {} energies; use fewer ranks, or split the device with --parts",
         groups(), extents.energies);
  }
}

Range Layout::energies_of(int rank) const {
  return Range{0, extents_.energies}.share(rank / parts_, groups());
}

Range Layout::blocks_of(int rank) const {
  return Range{0, extents_.blocks}.share(rank % parts_, parts_);
}

Range Layout::elements_of(int rank) const {
  const Range own = blocks_of(rank);
  const std::int64_t each = extents_.elements_per_block();
  return {own.first * each, std::min(own.end * each, extents_.elements())};
}

Range Layout::share_of_elements(int group) const {
  return Range{0, elements().size()}.share(group, groups());
}

Array Layout::by_element(const Array& by_energy) const {
  if (groups() == 1) return by_energy;
  Array result = recycled(Type::C128, {extents_.energies, transposed_elements().size()});
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  for (int other = 0; other < groups(); ++other) {
    const int rank = rank_of(other, part());
    const Array piece = columns_of(by_energy, share_of_elements(other));
    const Array place = rows_of(result, energies_of(rank));
    if (other == group()) {
      set_columns(place, 0, piece);
    } else {
      sends.push_back({rank, piece});
      receives.push_back({rank, place});
    }
  }
  ranks_.exchange(sends, receives);
  return result;
}

Array Layout::by_energy(const Array& by_element) const {
  if (groups() == 1) return by_element;
  std::vector<Array> pieces;
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  for (int other = 0; other < groups(); ++other) {
    const int rank = rank_of(other, part());
    const Array piece = rows_of(by_element, energies_of(rank));
    if (other == group()) {
      pieces.push_back(piece);
    } else {
      pieces.push_back(recycled(Type::C128, {energies().size(), share_of_elements(other).size()}));
      sends.push_back({rank, piece});
      receives.push_back({rank, pieces.back()});
    }
  }
  ranks_.exchange(sends, receives);
  Array result = recycled(Type::C128, {energies().size(), elements().size()});
  for (int other = 0; other < groups(); ++other) {
    set_columns(result, share_of_elements(other).first, pieces[other]);
  }
  return result;
}

Array Layout::collect(const Array& own) const {
  if (!ranks_.is_first()) {
    ranks_.exchange({Parcel{0, own}}, {});
    return {};
  }
  std::vector<std::int64_t> shape = own.shape();
  shape[0] = extents_.energies;
  shape[1] = extents_.blocks;
  Array whole(own.type(), shape);
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    shape[0] = energies_of(rank).size();
    shape[1] = blocks_of(rank).size();
    const Array piece = rank == 0 ? own : Array(own.type(), shape);
    if (rank > 0) ranks_.exchange({}, {Parcel{rank, piece}});
    set_columns(rows_of(whole, energies_of(rank)), blocks_of(rank).first, piece);
  }
  return whole;
}

void Layout::for_each_batch(std::int64_t batch, const std::function<void(Range)>& work) const {
  // The parts of a device talk during each batch, which only the first thread may do.
  for_each_run(energies().size(), batch, parts_ > 1 ? 1 : threads_, work);
}

void Layout::for_each_chunk(std::int64_t chunk, const std::function<void(Range)>& work) const {
  for_each_run(transposed_elements().size(), chunk, threads_, work);
}

}  // namespace dojo::transport

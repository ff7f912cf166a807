#include "tune/cost/traffic.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tune/cost/footprint.h"

namespace dojo::cost {
namespace {

/// What serves the misses of one cache, in cycles.
struct Supply {
  double line = 0;
  /// For the start of a row, with several under way at once.
  double start = 0;
};
constexpr double kStreamedLine = 3.5;
/// A streaming store that fills part of a line goes to memory by itself.
constexpr double kPartlyStreamedLine = 40;
/// Hardware prefetchers follow this many rows at once.
constexpr double kFollowedRows = 24;
/// A side of an `if` that runs less often than this leaves the caches as they are.
constexpr double kSeldom = 0.05;

/// The references of a region to one array that differ by constants, as a stencil's do.
struct Stream {
  const Region* region = nullptr;
  std::vector<const Reference*> members;
  /// For the whole call, and then for one step of each of the region's loops, outermost first.
  std::vector<Footprint> reach;
  /// The share of each of those that no earlier stream has fetched.
  std::vector<double> fresh;

  const Reference& first() const { return *members.front(); }
  bool has(Touch touch) const {
    return std::ranges::any_of(members, [&](const auto* member) { return member->touch == touch; });
  }
};

bool runs_seldom(const Region& region) {
  if (!region.parent) return false;
  const bool is_rare_side = region.branch && region.all_steps < kSeldom * region.parent->all_steps;
  return region.all_steps == 0 || is_rare_side || runs_seldom(*region.parent);
}

bool belongs(const Reference& reference, const Stream& stream) {
  const Reference& first = stream.first();
  return first.buffer == reference.buffer && first.offset.terms() == reference.offset.terms() &&
         (first.touch == Touch::Prefetch) == (reference.touch == Touch::Prefetch);
}

/// The chance that a line outlasts the use of `room` bytes.
double chance_to_stay(double room, double capacity) {
  constexpr double kSurely = 0.6;
  constexpr double kNever = 1.4;
  return std::clamp((kNever - (room / capacity)) / (kNever - kSurely), 0.0, 1.0);
}

class TrafficModel {
 public:
  TrafficModel(const Outline& outline, const References& references, const Target& target)
      : outline_(outline), line_bytes_(target.cache_line_bytes) {
    // Other cores, and other processes, take their share of the last cache.
    written_line_ = target.costs.written_line;
    supplies_ = {Supply{target.costs.l2_line}, Supply{target.costs.l3_line, target.costs.l3_row},
                 Supply{target.costs.memory_line, target.costs.memory_row}};
    capacities_ = {static_cast<double>(target.l1_bytes), static_cast<double>(target.l2_bytes),
                   0.6 * static_cast<double>(target.l3_bytes)};
    for (const Region* region : outline.regions) {
      if (!runs_seldom(*region)) add_streams(*region, references.at(region));
    }
    for (Stream& stream : streams_) {
      measure(stream);
    }
    add_up_room();
  }

  std::map<const Region*, Transfers> transfers() const {
    std::map<const Region*, Transfers> result;
    for (const Stream& stream : streams_) {
      if (stream.has(Touch::StreamedWrite)) {
        result[stream.region].demanded += streaming_cycles(stream);
        result[stream.region].in_memory += streaming_cycles(stream);
      } else if (!stream.has(Touch::Prefetch)) {
        charge(stream, result);
      }
    }
    return result;
  }

 private:
  void add_streams(const Region& region, const std::vector<Reference>& references) {
    const auto own = static_cast<std::ptrdiff_t>(streams_.size());
    for (const Reference& reference : references) {
      const auto found = std::find_if(streams_.begin() + own, streams_.end(),
                                      [&](const Stream& to) { return belongs(reference, to); });
      if (found == streams_.end()) {
        streams_.push_back({&region, {&reference}});
      } else {
        found->members.push_back(&reference);
      }
    }
  }

  /// The members' constant subscripts, as one more walk along each dimension.
  std::vector<Walk> neighbours(const Stream& stream) const {
    std::vector<Walk> walks;
    const Buffer& buffer = *stream.first().buffer;
    double bytes = byte_size(buffer.type);
    for (std::size_t dimension = buffer.shape.size(); dimension-- > 0;) {
      std::set<double> constants;
      for (const Reference* member : stream.members) {
        constants.insert(
            static_cast<double>(member->access->subscripts[dimension].constant_term()));
      }
      if (const auto count = static_cast<double>(constants.size()); count > 1) {
        walks.push_back({bytes * (*constants.rbegin() - *constants.begin()) / (count - 1), count});
      }
      bytes *= static_cast<double>(evaluate(buffer.shape[dimension], outline_.middle).value_or(1));
    }
    return walks;
  }

  void measure(Stream& stream) const {
    const Reference& reference = stream.first();
    const std::vector<const Region*>& loops = stream.region->loops;
    const double element = byte_size(reference.buffer->type);
    const double array = element * elements_of(*reference.buffer, outline_);
    const std::vector<Walk> around = neighbours(stream);
    for (std::size_t depth = 0; depth <= loops.size(); ++depth) {
      std::vector<Walk> walks = around;
      for (std::size_t loop = 0; loop < loops.size(); ++loop) {
        walks.push_back({std::abs(reference.strides[loop].elements) * element,
                         loop < depth ? loops[loop]->group() : loops[loop]->extent()});
      }
      stream.reach.push_back(footprint_of(std::move(walks), element, array, line_bytes_));
    }
  }

  /// The region whose one step is `stream.reach[depth]`.
  const Region* scope_of(const Stream& stream, std::size_t depth) const {
    return depth == 0 ? &outline_.root : stream.region->loops[depth - 1];
  }

  /// Streams of one array in one scope are taken to overlap as far as they can.
  void add_up_room() {
    std::map<std::pair<const Region*, const Buffer*>, Footprint> largest;
    for (Stream& stream : streams_) {
      const bool takes_room = !stream.has(Touch::Prefetch) && !stream.has(Touch::StreamedWrite);
      for (std::size_t depth = 0; depth < stream.reach.size(); ++depth) {
        const Footprint& own = stream.reach[depth];
        if (!takes_room) {
          stream.fresh.push_back(1);
          continue;
        }
        const Region* scope = scope_of(stream, depth);
        Footprint& earlier = largest[{scope, stream.first().buffer}];
        stream.fresh.push_back(std::max(0.0, 1 - (earlier.lines / own.lines)));
        room_[scope] += std::max(0.0, own.room - earlier.room);
        earlier.lines = std::max(earlier.lines, own.lines);
        earlier.room = std::max(earlier.room, own.room);
      }
    }
  }

  /// From the inside out: if what one step of a loop touches stays in the cache, the whole loop
  /// fetches each line once; otherwise each step fetches its own.
  double misses(const Stream& stream, double capacity) const {
    const std::vector<const Region*>& loops = stream.region->loops;
    double lines = stream.region->all_steps * stream.reach.back().lines;
    for (std::size_t depth = loops.size(); depth > 0; --depth) {
      const Region* loop = loops[depth - 1];
      const double stays = chance_to_stay(room_of(loop), capacity);
      const double once = loop->entries * stream.reach[depth - 1].lines * stream.fresh[depth];
      lines = (stays * std::min(once, lines)) + ((1 - stays) * lines);
    }
    return lines * (1 - chance_to_stay(room_of(&outline_.root), capacity));
  }

  double room_of(const Region* scope) const {
    const auto found = room_.find(scope);
    return found == room_.end() ? 0 : found->second;
  }

  /// The longest rows that are walked few enough at a time for prefetchers to follow.
  double lines_in_a_row(const Stream& stream) const {
    std::size_t depth = stream.reach.size() - 1;
    while (depth > 0 && stream.reach[depth].rows <= kFollowedRows) {
      --depth;
    }
    return std::max(1.0, stream.reach[depth].row_bytes / line_bytes_);
  }

  double streaming_cycles(const Stream& stream) const {
    const std::size_t innermost = std::max<std::size_t>(stream.region->loops.size(), 1) - 1;
    const bool fills_lines = stream.reach[innermost].row_bytes >= line_bytes_;
    const double entries = scope_of(stream, innermost)->all_steps;
    return entries * stream.reach[innermost].lines *
           (fills_lines ? kStreamedLine : kPartlyStreamedLine);
  }

  const Stream* prefetch_for(const Stream& stream) const {
    const auto found = std::ranges::find_if(streams_, [&](const Stream& other) {
      return other.first().buffer == stream.first().buffer && other.has(Touch::Prefetch);
    });
    return found == streams_.end() ? nullptr : &*found;
  }

  /// A prefetch moves the transfers to where it stands, and spares the stalls.
  void charge(const Stream& stream, std::map<const Region*, Transfers>& result) const {
    const double weight = stream.has(Touch::Write) ? written_line_ : 1;
    const Stream* prefetch = prefetch_for(stream);
    const double row_lines = lines_in_a_row(stream);
    double further = 0;
    for (std::size_t level = capacities_.size(); level-- > 0;) {
      const double missed = std::max(further, misses(stream, capacities_[level]));
      const double lines = missed - further;
      further = missed;
      if (lines <= 0) continue;
      const double early =
          prefetch && level > 0 ? std::min(1.0, prefetched(*prefetch, level) / missed) : 0;
      const double cycles = lines * weight * supplies_[level].line;
      const double stalls = lines / row_lines * supplies_[level].start;
      result[stream.region].demanded += (1 - early) * (cycles + stalls);
      if (early > 0) result[prefetch->region].prefetched += early * cycles;
      if (level + 1 == capacities_.size()) result[stream.region].in_memory += cycles;
    }
  }

  /// Prefetches that count their way through a box of lines each ask for a new one.
  double prefetched(const Stream& prefetch, std::size_t level) const {
    if (std::ranges::all_of(prefetch.first().strides, &Stride::is_regular)) {
      return misses(prefetch, capacities_[level]);
    }
    return prefetch.region->all_steps * static_cast<double>(prefetch.members.size());
  }

  const Outline& outline_;
  double line_bytes_;
  std::array<double, 3> capacities_{};
  std::array<Supply, 3> supplies_{};
  double written_line_ = 1;
  std::vector<Stream> streams_;
  /// What one step of each loop, or the whole call, takes of a cache.
  std::map<const Region*, double> room_;
};

}  // namespace

std::map<const Region*, Transfers> predict_traffic(const Outline& outline,
                                                   const References& references,
                                                   const Target& target) {
  return TrafficModel(outline, references, target).transfers();
}

}  // namespace dojo::cost

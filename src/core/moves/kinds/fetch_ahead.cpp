// fetch_ahead STATEMENT ARRAY LOOP HOST asks for all that a statement will use of an array in the
// next iteration of a loop. It does so a few cache lines at a time, before each run of the loop
// HOST, so that memory works while HOST computes. It may name a loop over those lines.
//
//     for n in 0..B:                   ->      for n in 0..B:
//         for j in 0..64:                          for j in 0..64:
//             t[j] = x[n, j]                           t[j] = x[n, j]
//         for i in 0..4:                           for i in 0..4:
//             for k in 0..K: ...                       prefetch x[0, 64 * n + 16 * i + 79]
//                                                      for k in 0..K: ...
//
// trickle STATEMENT ARRAY LOOP STEP does the same from within the statement's own loops, for where
// bursts would be too long. Each run of the statement asks for an element STEP further on.
//
//     for j in 0..8:                   ->      for j in 0..8:
//         for i in 0..2:                           for i in 0..2:
//             for k in 0..64:                          for k in 0..64:
//                 for l in 0..16 vector(16):               for l in 0..16 vector(16):
//                     t[i, l] += w[j, k, l]                    prefetch w[0, 0, 1024 * (j + 1) +
//                     512 * i + 8 * k]
//                                                              t[i, l] += w[j, k, l]
#include <algorithm>
#include <ranges>
#include <span>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

constexpr std::int64_t kFetchedLineBytes = 64;
constexpr std::int64_t kMostFetchesInARow = 8;

/// `count` places, `stride` elements apart.
struct Sweep {
  Index stride;
  Index count;
};

/// The elements that an access visits, as a box around them.
struct Region {
  Index first;
  /// The shortest stride comes first.
  std::vector<Sweep> sweeps;
};

/// The ranges around a site that lie within a loop.
std::vector<Range> ranges_within(const Site& site, const Facts& body, const Program& program) {
  const std::vector<Range> all = site.facts(program).ranges();
  return {all.begin() + std::ssize(body.ranges()), all.end()};
}

Index most_trips(const Turn& turn, const Range& range, const Facts& facts) {
  const auto room = room_for(range.extent(), facts, facts.range_names());
  if (!room || reads_data(range.start))
    turn.refuse("the sizes set no limit to loop {}", range.name);
  return *room;
}

std::vector<Sweep> joined(const std::vector<Sweep>& sweeps) {
  // A stride that depends on the sizes is taken to be longer than any constant one.
  std::multimap<std::int64_t, Sweep> sorted;
  for (const Sweep& sweep : sweeps) {
    sorted.emplace(std::abs(sweep.stride.as_constant().value_or(INT64_MAX)), sweep);
  }
  std::vector<Sweep> result;
  for (const auto& [length, sweep] : sorted) {
    if (!result.empty() && result.back().stride * result.back().count == sweep.stride) {
      result.back().count = result.back().count * sweep.count;
    } else {
      result.push_back(sweep);
    }
  }
  return result;
}

Region region_of(const Turn& turn, const Index& offset, const std::vector<Range>& ranges,
                 const Facts& body) {
  const Facts inside = body.inside(ranges);
  Region region{offset};
  for (const Range& range : ranges | std::views::reverse) {
    const auto stride = stride_of(region.first, range.name);
    if (stride == 0) continue;
    if (!stride || intersects(variables_of(*stride), names_of(ranges))) {
      turn.refuse("loop {} does not walk through the array by a steady step", range.name);
    }
    region.sweeps.push_back({*stride * range.step, most_trips(turn, range, inside)});
    region.first = substitute(region.first, {{range.name, range.start}});
  }
  region.sweeps = joined(region.sweeps);
  return region;
}

/// Keeps one element of each cache line: the last, since a run that starts within a line shares
/// that line with the run before.
void thin_to_lines(Region& region, const Buffer& buffer) {
  if (region.sweeps.empty()) return;
  Sweep& shortest = region.sweeps.front();
  const std::int64_t stride = std::abs(shortest.stride.as_constant().value_or(INT32_MAX));
  const std::int64_t per_line = 8 * kFetchedLineBytes / bit_size(buffer.type) / stride;
  if (per_line <= 1) return;
  region.first = region.first + (shortest.stride * (per_line - 1));
  shortest = {shortest.stride * per_line, ceil_div(shortest.count, per_line)};
}

Index offset_of_line(const Region& region, Index line) {
  Index offset = region.first;
  for (const Sweep& sweep : region.sweeps) {
    const bool is_last = &sweep == &region.sweeps.back();
    offset = offset + (sweep.stride * (is_last ? line : floor_mod(line, sweep.count)));
    line = floor_div(line, sweep.count);
  }
  return offset;
}

Stmt prefetch_at(const Buffer& buffer, const Index& offset, Location location) {
  // A prefetch may be out of bounds, so the last subscript can hold the whole offset.
  std::vector<Index> subscripts(buffer.shape.size(), 0);
  subscripts.back() = offset;
  return Stmt::make(Prefetch{element(buffer, subscripts)}, location);
}

/// The prefetches for one iteration of `ranges`, which between them cover the region.
Block share_of_fetches(Turn& turn, const Buffer& buffer, const Region& region,
                       const std::vector<Range>& ranges, const Facts& body, Location location) {
  Index lines = 1;
  for (const Sweep& sweep : region.sweeps) {
    lines = lines * sweep.count;
  }
  Index step = 0;
  Index steps = 1;
  for (const Range& range : ranges) {
    const Index trips = most_trips(turn, range, body.inside(ranges));
    step = (step * trips) + floor_div(index_of(range) - range.start, range.step);
    steps = steps * trips;
  }
  const auto exactly = divide_exactly(lines, steps);
  const Index first = exactly ? step * *exactly : floor_div(step * lines, steps);
  const Index count = exactly.value_or(floor_div(lines + steps - 1, steps));
  const auto fetch = [&](const Index& line) {
    return prefetch_at(buffer, offset_of_line(region, first + line), location);
  };
  if (count.as_constant().value_or(INT64_MAX) > kMostFetchesInARow) {
    const Range line{turn.fresh(buffer.name + ".line"), 0, count};
    return nest({line}, {fetch(index_of(line))}, location);
  }
  Block fetches;
  for (std::int64_t line = 0; line < *count.as_constant(); ++line) {
    fetches.push_back(fetch(line));
  }
  return fetches;
}

/// What the statement will use of the array in the loop's next iteration.
Region next_region(const Turn& turn, const Site& site, const Buffer& buffer,
                   const Site& loop_site) {
  const Loop& loop = *loop_site.stmt().as<Loop>();
  if (!site.within(loop.body)) turn.refuse("the statement is not inside {}", loop.range.name);
  if (holds_array_code({site.stmt()})) turn.refuse("the statement must be opened first");
  if (buffers_declared(loop.body).contains(buffer.name)) {
    turn.refuse("each iteration of {} has its own {}", loop.range.name, buffer.name);
  }
  const std::vector<Use> uses = uses_of(buffer.name, {site.stmt()});
  const auto use = std::ranges::find_if(uses, [&](const Use& candidate) {
    return depends_on(candidate.access, loop.range.name) &&
           std::ranges::none_of(candidate.access.subscripts, reads_data);
  });
  if (use == uses.end()) {
    turn.refuse("the statement does not walk through {} with {}", buffer.name, loop.range.name);
  }

  const Program& program = turn.program();
  const Facts body = loop_site.facts(program).inside(loop.range);
  Region region = region_of(turn, flat_offset(use->access.subscripts, buffer.shape),
                            ranges_within(site, body, program), body);
  const std::int64_t group = std::max(loop.marks.vector, loop.marks.interleave);
  const Index next = index_of(loop.range) + (group * loop.range.step);
  region.first = substitute(region.first, {{loop.range.name, next}});
  return region;
}

Program fetch_ahead(Turn& turn) {
  const Buffer buffer = turn.buffer(1);
  const Site loop_site = turn.loop(2);
  const Site host = turn.loop(3);
  const Loop& loop = *loop_site.stmt().as<Loop>();
  if (!host.within(loop.body)) turn.refuse("{} is not inside {}", turn.word(3), loop.range.name);
  const Program& program = turn.program();
  const Facts body = loop_site.facts(program).inside(loop.range);
  Region region = next_region(turn, turn.assign(0), buffer, loop_site);
  thin_to_lines(region, buffer);
  Block block = share_of_fetches(turn, buffer, region, ranges_within(host, body, program), body,
                                 host.stmt().location());
  if (block.empty()) turn.refuse("the statement never runs");
  block.push_back(host.stmt());
  return replace(program, host, block);
}

/// The host is the vector loop in which the enclosing loop's last statement stands.
Offers offers_to_fetch_ahead(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Offers offers;
  for (auto outer = site.parent(); outer; outer = outer->parent()) {
    const auto* loop = outer->stmt().as<Loop>();
    const Loop* host = loop && !loop->body.empty() ? loop->body.back().as<Loop>() : nullptr;
    while (host && host->marks.vector == 1 && !host->body.empty() && host->body.back().as<Loop>()) {
      host = host->body.back().as<Loop>();
    }
    if (!host) continue;
    const Names local = buffers_declared(loop->body);
    for (const std::string& buffer : buffers_read(statement->value)) {
      if (local.contains(buffer)) continue;
      offers.push_back({statement->name, buffer, loop->range.name, host->range.name});
    }
  }
  return offers;
}

/// How many runs of a statement come before this one, in some of the loops around it. The
/// iterations that go in step count as one.
struct Progress {
  Index done = 0;
  Index all = 1;
};

Progress progress_in(const Turn& turn, std::span<const Range> ranges, const Facts& inside) {
  Progress progress;
  for (const Range& range : ranges) {
    const Marks marks = find_loop(turn.program().body, range.name)->stmt().as<Loop>()->marks;
    const std::int64_t group = std::max(marks.vector, marks.interleave);
    const Index trips = ceil_div(most_trips(turn, range, inside), group);
    if (trips == 1 || !marks.unit.empty()) continue;
    progress.done =
        (progress.done * trips) + floor_div(index_of(range) - range.start, group * range.step);
    progress.all = progress.all * trips;
  }
  return progress;
}

Index length_of(const Region& region) {
  Index length = 1;
  for (const Sweep& sweep : region.sweeps) {
    length = length + (sweep.stride * (sweep.count - 1));
  }
  return length;
}

Program trickle(Turn& turn) {
  const Site site = turn.assign(0);
  const Buffer buffer = turn.buffer(1);
  const Site loop_site = turn.loop(2);
  const std::int64_t per_line = 8 * kFetchedLineBytes / bit_size(buffer.type);
  const std::int64_t step = turn.number(3, 1, kMostFetchesInARow * per_line);
  const Region region = next_region(turn, site, buffer, loop_site);

  const Facts body = loop_site.facts(turn.program()).inside(loop_site.stmt().as<Loop>()->range);
  const std::vector<Range> ranges = ranges_within(site, body, turn.program());
  const auto is_open = [&](const Range& range) {
    return !most_trips(turn, range, body.inside(ranges)).as_constant();
  };
  // Where the sizes allow more runs than the region needs, the later ones repeat its last part.
  const auto fixed = std::find_if(ranges.rbegin(), ranges.rend(), is_open).base();
  Progress outer = progress_in(turn, {ranges.begin(), fixed}, body.inside(ranges));
  const Progress inner = progress_in(turn, {fixed, ranges.end()}, body.inside(ranges));
  if (inner.all == 0) turn.refuse("the statement never runs");
  if (fixed != ranges.begin()) {
    outer.done = min(outer.done, floor_div(length_of(region) - 1, inner.all * step));
  }

  const Index offset = region.first + (((outer.done * inner.all) + inner.done) * step);
  Block block;
  for (std::int64_t ahead = 0; ahead < step; ahead += per_line) {
    block.push_back(prefetch_at(buffer, offset + ahead, site.stmt().location()));
  }
  block.push_back(site.stmt());
  return replace(turn.program(), site, block);
}

/// For a sum over panels, with the loop that picks one.
Offers offers_to_trickle(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement || !statement->accumulate) return {};
  Offers offers;
  for_each_expr(statement->value, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (!load || load->access.subscripts.size() < 3) return;
    const std::string* loop = load->access.subscripts.front().as_variable();
    if (loop) offers.push_back({statement->name, load->access.buffer, *loop, "4"});
  });
  return offers;
}

}  // namespace

const MoveKind kTrickle{
    .name = "trickle",
    .forms = {{MoveGroup::Memory,
               {{"STATEMENT"}, {"ARRAY"}, {"LOOP"}, {"STEP"}},
               "the same from the innermost loop: each run of the statement asks for an element "
               "`STEP` further on",
               "as for `fetch_ahead`"}},
    .play = trickle,
    .offer = offers_to_trickle,
    .traits = {.only_for = Hardware::Cpu},
};
const MoveKind kFetchAhead{
    .name = "fetch_ahead",
    .forms = {{MoveGroup::Memory,
               {{"STATEMENT"}, {"ARRAY"}, {"LOOP"}, {"HOST"}},
               "asks for all that `LOOP`'s next iteration will use, a few cache lines before "
               "each run of `HOST`",
               "as for `prefetch`; the steps through the array are not steady"}},
    .play = fetch_ahead,
    .offer = offers_to_fetch_ahead,
    .traits = {.only_for = Hardware::Cpu},
};

}  // namespace dojo

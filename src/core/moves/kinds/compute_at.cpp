// compute_at TEMPORARY LOOP computes, at the top of each iteration of a loop, just the part of a
// temporary that the iteration reads. Where parts overlap, elements are computed again.
//
//     t[j] = f(x[j])                  ->      for i in 0..N - 1:
//     for i in 0..N - 1:                          t[j] = f(x[j]) for j in i..i + 2
//         y[i] = t[i] + t[i + 1]                  y[i] = t[i] + t[i + 1]
#include <algorithm>

#include "core/ir/describe.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// Narrows, wherever the producer binds it, an index that subscripts every use of the temporary.
Stmt narrowed(const Stmt& producer, const std::string& index, const Span& span,
              const Facts& facts) {
  const auto narrow = [&](Range range) {
    if (range.name != index || range.step != 1) return range;
    range.start = facts.simplify(max(range.start, span.low));
    range.stop = facts.simplify(min(range.stop, span.high + 1));
    return range;
  };
  if (const auto* statement = producer.as<Assign>()) {
    Assign changed = *statement;
    std::ranges::transform(changed.ranges, changed.ranges.begin(), narrow);
    return Stmt::make(changed, producer.location());
  }
  const auto* loop = producer.as<Loop>();
  if (!loop) return producer;
  Loop changed{narrow(loop->range), loop->marks, loop->body};
  if (changed.body.size() == 1) changed.body = {narrowed(changed.body.front(), index, span, facts)};
  return Stmt::make(changed, producer.location());
}

Stmt needed_part(Stmt producer, const Buffer& buffer, const Block& readers, const Facts& facts) {
  const std::vector<Use> own = uses_of(buffer.name, {producer});
  const std::vector<Use> reads = uses_of(buffer.name, readers);
  for (std::size_t dimension = 0; dimension < buffer.shape.size(); ++dimension) {
    const Index& subscript = own.front().access.subscripts[dimension];
    const auto agrees = [&](const Use& use) {
      return use.access.subscripts[dimension] == subscript;
    };
    const auto span = span_of(reads, dimension, facts);
    if (span && subscript.as_variable() && std::ranges::all_of(own, agrees)) {
      producer = narrowed(producer, *subscript.as_variable(), *span, facts);
    }
  }
  return producer;
}

/// The one statement after the declaration that writes the temporary, and writes nothing else.
std::size_t find_producer(const Turn& turn, const Site& site, const Site& consumer) {
  const std::string& name = site.stmt().as<Declare>()->buffer.name;
  std::optional<std::size_t> producer;
  for (std::size_t position = site.position() + 1; position < site.block().size(); ++position) {
    const Block stmt{site.block()[position]};
    if (position == consumer.position() || !buffers_mentioned(stmt).contains(name)) continue;
    if (producer || position > consumer.position() || !buffers_written(stmt).contains(name)) {
      turn.refuse("{} uses it too", describe(stmt.front()));
    }
    producer = position;
  }
  if (!producer) turn.refuse("nothing before that loop computes it");
  const Block stmt{site.block()[*producer]};
  Names own = buffers_declared(stmt);
  own.insert(name);
  if (!std::ranges::includes(own, buffers_written(stmt))) {
    turn.refuse("{} also writes other arrays", describe(stmt.front()));
  }
  for (std::size_t later = *producer + 1; later <= consumer.position(); ++later) {
    const Names written = buffers_written({site.block()[later]});
    if (written.contains(name) || intersects(written, buffers_read(stmt))) {
      turn.refuse("{} changes it or what it is computed from", describe(site.block()[later]));
    }
  }
  return *producer;
}

void require_distinct_indices(const Turn& turn, const Stmt& producer, const Facts& facts) {
  for (const Use& use : uses_in({producer})) {
    if (intersects(names_of(use.ranges), facts.range_names())) {
      turn.refuse("an index of {} would hide a loop; open it first", describe(producer));
    }
  }
}

Program compute_at(Turn& turn) {
  const Site site = turn.temporary(0);
  const Buffer& buffer = site.stmt().as<Declare>()->buffer;
  const Site loop_site = turn.loop(1);
  const Loop& loop = *loop_site.stmt().as<Loop>();
  const auto consumer = loop_site.within(site.block());
  if (!consumer || consumer->position() < site.position()) turn.refuse("that loop cannot see it");
  const std::size_t position = find_producer(turn, site, *consumer);
  const Program emptied = replace(turn.program(), loop_site, {at(loop_site, Loop{loop.range})});
  const Stmt outside = find_declare(emptied.body, buffer.name)->block()[consumer->position()];
  if (buffers_mentioned({outside}).contains(buffer.name)) {
    turn.refuse("it is also read outside that loop");
  }
  if (!buffers_read(Block{site.stmt()}).empty()) turn.refuse("its shape is read from data");

  const Stmt& producer = site.block()[position];
  const Facts facts = loop_site.facts(turn.program()).inside(loop.range);
  require_distinct_indices(turn, producer, facts);
  Block body{site.stmt(), needed_part(producer, buffer, loop.body, facts)};
  append(body, loop.body);

  const Program result =
      replace(turn.program(), loop_site, {at(loop_site, Loop{loop.range, loop.marks, body})});
  const Site moved = *find_declare(result.body, buffer.name);
  Block block = moved.block();
  block.erase(block.begin() + static_cast<std::ptrdiff_t>(position));
  block.erase(block.begin() + static_cast<std::ptrdiff_t>(site.position()));
  return replace_block(result, moved, block);
}

Offers offers_to_compute_at(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop) return {};
  Offers offers;
  const Names written = buffers_written({site.stmt()});
  for (const std::string& buffer : buffers_read(loop->body)) {
    if (!written.contains(buffer) && find_declare(*site.path.front().block, buffer)) {
      offers.push_back({buffer, loop->range.name});
    }
  }
  return offers;
}

}  // namespace

const MoveKind kComputeAt{
    .name = "compute_at",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}, {"LOOP"}},
               "computes in each iteration the part that it reads",
               "it is read elsewhere; its sources change"}},
    .play = compute_at,
    .offer = offers_to_compute_at,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo

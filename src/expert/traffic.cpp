#include "expert/traffic.h"

#include <algorithm>
#include <cmath>

#include "analysis/uses.h"

namespace dojo::expert {
namespace {

/// A shorter run has too few whole cache lines between its ragged ends.
constexpr double kShortestStreamedRun = 1024;
constexpr double kPrefetchBytesAhead = 8192;

bool is_guessed(const Player& player, const Buffer& buffer) {
  return std::ranges::any_of(buffer.shape,
                             [&](const Index& size) { return player.is_guess(size); });
}

/// Counts only the arrays whose size is known: streaming a small one would slow its next reader.
bool overflows_caches(const Player& player) {
  double bytes = 0;
  for (const Parameter& parameter : player.program().parameters) {
    if (!is_guessed(player, parameter.buffer)) bytes += player.likely_bytes(parameter.buffer);
  }
  return bytes >= 0.75 * static_cast<double>(player.target().l3_bytes);
}

std::optional<Loop> vector_loop_of(const Player& player, const Use& use) {
  for (const Range& range : use.ranges) {
    if (Loop loop = player.loop(range.name); loop.marks.vector > 1) return loop;
  }
  return std::nullopt;
}

/// A cache line that is partly streamed and partly stored costs more than either way alone.
bool writes_whole_lines(const Player& player, const Use& store, const Buffer& buffer) {
  const auto loop = vector_loop_of(player, store);
  if (!loop) return false;
  const Index offset = flat_offset(store.access.subscripts, buffer.shape);
  const int element = byte_size(buffer.type);
  const int line = player.target().cache_line_bytes;
  const bool is_contiguous = stride_of(offset, loop->range.name) == 1;
  if (is_contiguous && Player::loops_in(loop->body).empty() &&
      player.likely_extent(loop->range, store.ranges) * element >= kShortestStreamedRun) {
    return true;
  }
  return std::ranges::all_of(store.ranges, [&](const Range& range) {
    const auto stride = stride_of(offset, range.name);
    if (!stride) return false;
    const Marks marks = player.loop(range.name).marks;
    const double step = player.likely(*stride, store.ranges) * element;
    return std::fmod(*stride == 1 ? step * marks.vector * marks.interleave : step, line) == 0;
  });
}

void stream_results(Player& player) {
  const Program program = player.program();
  const Names read = buffers_read(program.body);
  for (const Use& use : uses_in(program.body)) {
    const Parameter* result = program.parameter(use.access.buffer);
    if (use.writes && result && !read.contains(use.access.buffer) &&
        player.likely_bytes(result->buffer) > 4.0 * static_cast<double>(player.target().l2_bytes) &&
        writes_whole_lines(player, use, result->buffer)) {
      player.attempt("stream", use.stmt.as<Assign>()->name);
    }
  }
}

/// The last loop around both uses.
std::optional<Range> common_loop(const Use& a, const Use& b) {
  const auto differing = std::ranges::mismatch(a.ranges, b.ranges).in1;
  if (differing == a.ranges.begin() || differing == a.ranges.end()) return std::nullopt;
  return *(differing - 1);
}

/// The first pass over a row waits for memory and the second finds it in cache, so the second
/// fetches the rows to come.
void prefetch_next_rows(Player& player, const Buffer& input) {
  const std::vector<Use> reads = uses_of(input.name, player.program().body);
  if (reads.empty()) return;
  const auto is_later_pass = [&](const Use& use) { return use.ranges != reads.front().ranges; };
  const auto second = std::ranges::find_if(reads, is_later_pass);
  if (second == reads.end() || !second->stmt.as<Assign>() || !vector_loop_of(player, *second))
    return;
  const auto rows = common_loop(reads.front(), *second);
  if (!rows) return;
  const auto stride = stride_of(flat_offset(second->access.subscripts, input.shape), rows->name);
  const double row_bytes = player.likely(stride.value_or(0)) * byte_size(input.type);
  if (row_bytes <= 0 || row_bytes > static_cast<double>(player.target().l2_bytes) / 4) return;
  const auto distance = static_cast<std::int64_t>(std::ceil(kPrefetchBytesAhead / row_bytes));
  player.attempt("prefetch", second->stmt.as<Assign>()->name, input.name, rows->name, distance);
}

}  // namespace

void manage_traffic(Player& player) {
  if (player.target().has_streaming_stores && overflows_caches(player)) stream_results(player);
  for (const Parameter& parameter : std::vector(player.program().parameters)) {
    const bool may_be_large =
        is_guessed(player, parameter.buffer) ||
        player.likely_bytes(parameter.buffer) > 4.0 * static_cast<double>(player.target().l2_bytes);
    if (parameter.role == Role::Input && may_be_large) prefetch_next_rows(player, parameter.buffer);
  }
}

}  // namespace dojo::expert

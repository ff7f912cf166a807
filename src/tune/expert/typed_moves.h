// The moves as functions, so that the compiler checks the expert's names and arguments, and what a
// move makes comes back in named parts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/moves/kinds.h"
#include "core/target/units.h"

namespace dojo::expert {

using Words = std::vector<std::string>;

/// An index of a reduction, and how many of its values a block takes.
struct Blocks {
  std::string index;
  std::int64_t size = 0;
};

struct Tiles {
  std::string outer;
  std::string inner;
};

struct Packed {
  std::string buffer;
  /// The statement that fills it, and that statement's loops.
  std::string fill;
  Words loops;
};

struct Partials {
  std::string buffer;
  /// Where they are arrays: the innermost loops that start them and that join them.
  Words row_loops;
};

/// A move, and what its new names are read as. `Words` has them in the order of its description.
template <class Result>
struct Typed {
  Move move;

  Result result_from(Words names) const;
};

template <>
inline Words Typed<Words>::result_from(Words names) const {
  return names;
}
template <>
inline std::string Typed<std::string>::result_from(Words names) const {
  return std::move(names.front());
}
template <>
inline Tiles Typed<Tiles>::result_from(Words names) const {
  return {std::move(names[0]), std::move(names[1])};
}
template <>
inline Partials Typed<Partials>::result_from(Words names) const {
  // After the buffer, the joining loop and two statements, each of those has a loop for each axis.
  const std::size_t axes = (names.size() - 4) / 2;
  return {names[0], axes == 0 ? Words{} : Words{names[3 + axes], names.back()}};
}
template <>
inline std::vector<Packed> Typed<std::vector<Packed>>::result_from(Words names) const {
  // After the statement, any array and the loop, the move lists a loop for each dimension.
  const auto dimensions = std::ssize(move.arguments) - (move.kind == kPack.name ? 2 : 3);
  std::vector<Packed> packed;
  for (auto name = names.begin(); name != names.end(); name += 2 + dimensions) {
    packed.push_back(
        {std::move(name[0]), std::move(name[1]), Words(name + 2, name + 2 + dimensions)});
  }
  return packed;
}

namespace moves {

inline void add_argument(Move& move, const std::string& word) { move.arguments.push_back(word); }
inline void add_argument(Move& move, std::int64_t number) {
  add_argument(move, std::to_string(number));
}
inline void add_argument(Move& move, const Words& words) {
  move.arguments.insert(move.arguments.end(), words.begin(), words.end());
}
inline void add_argument(Move& move, const Blocks& blocks) {
  add_argument(move, blocks.index);
  add_argument(move, blocks.size);
}

template <class... Arguments>
Move written(const MoveKind& kind, const Arguments&... arguments) {
  Move move{std::string(kind.name)};
  (add_argument(move, arguments), ...);
  return move;
}

inline Typed<Words> absorb(const std::string& statement) { return {written(kAbsorb, statement)}; }
inline Typed<Words> alias(const std::string& temporary) { return {written(kAlias, temporary)}; }
inline Typed<Words> bake(const std::string& temporary) { return {written(kBake, temporary)}; }
inline Typed<Words> widen(const std::string& temporary) { return {written(kWiden, temporary)}; }
inline Typed<Words> band(const std::string& loop, std::int64_t size) {
  return {written(kBand, loop, size)};
}
inline Typed<Words> bind_block(const std::string& loop, std::int64_t threads) {
  return {written(kBindBlock, loop, threads)};
}
inline Typed<Words> bind_grid(const std::string& loop) { return {written(kBindGrid, loop)}; }
inline Typed<Words> bind_warp(const std::string& loop, std::int64_t lanes) {
  return {written(kBindWarp, loop, lanes)};
}
inline Typed<Words> border(const std::string& statement) { return {written(kBorder, statement)}; }
inline Typed<Words> branch(const std::string& statement, const std::string& size,
                           std::int64_t limit) {
  return {written(kBranch, statement, size, limit)};
}
inline Typed<Words> close(const std::string& loop) { return {written(kClose, loop)}; }
inline Typed<Words> compute_at(const std::string& temporary, const std::string& loop) {
  return {written(kComputeAt, temporary, loop)};
}
inline Typed<Words> detach(const std::string& statement) { return {written(kDetach, statement)}; }
inline Typed<Words> drop(const std::string& statement) { return {written(kDrop, statement)}; }
inline Typed<Words> enclose(const std::string& statement) { return {written(kEnclose, statement)}; }
inline Typed<Words> fetch_ahead(const std::string& statement, const std::string& array,
                                const std::string& loop, const std::string& host) {
  return {written(kFetchAhead, statement, array, loop, host)};
}
/// Gives the second loop.
inline Typed<std::string> fission(const std::string& loop, const std::string& at) {
  return {written(kFission, loop, at)};
}
inline Typed<Words> fold(const std::string& temporary, std::int64_t dimension) {
  return {written(kFold, temporary, dimension)};
}
inline Typed<Words> fuse(const std::string& first, const std::string& second) {
  return {written(kFuse, first, second)};
}
inline Typed<Words> guard_operand(const std::string& statement) {
  return {written(kGuardOperand, statement)};
}
inline Typed<Words> hoist(const std::string& loop) { return {written(kHoist, loop)}; }
inline Typed<Words> inline_temporary(const std::string& temporary) {
  return {written(kInline, temporary)};
}
inline Typed<Words> interchange(const std::string& loop) { return {written(kInterchange, loop)}; }
inline Typed<Words> interleave(const std::string& loop, std::int64_t copies) {
  return {written(kInterleave, loop, copies)};
}
inline Typed<Words> lift(const std::string& temporary) { return {written(kLift, temporary)}; }
inline Typed<Words> mask(const std::string& temporary) { return {written(kMask, temporary)}; }
inline Typed<Words> merge(const std::string& statement, const std::string& index) {
  return {written(kMerge, statement, index)};
}
/// Gives the merged loop.
inline Typed<std::string> merge(const std::string& loop) { return {written(kMerge, loop)}; }
inline Typed<Words> mirror(const std::string& statement) { return {written(kMirror, statement)}; }
inline Typed<Words> narrow(const std::string& place) { return {written(kNarrow, place)}; }
inline Typed<Words> online_softmax(const std::string& statement, std::int64_t block,
                                   std::int64_t rows) {
  return {written(kOnlineSoftmax, statement, block, rows)};
}
inline Typed<Words> open() { return {written(kOpen)}; }
inline Typed<Words> open(const std::string& statement) { return {written(kOpen, statement)}; }
inline Typed<Words> open(const std::string& statement, const Blocks& blocks) {
  return {written(kOpen, statement, blocks)};
}
inline Typed<std::vector<Packed>> pack(const std::string& statement, const std::string& loop,
                                       const Words& dimensions) {
  return {written(kPack, statement, loop, dimensions)};
}
inline Typed<std::vector<Packed>> pack_reads(const std::string& statement, const std::string& array,
                                             const std::string& loop, const Words& dimensions) {
  return {written(kPackReads, statement, array, loop, dimensions)};
}
inline Typed<Words> pad(const std::string& temporary, std::int64_t dimension, std::int64_t extra) {
  return {written(kPad, temporary, dimension, extra)};
}
inline Typed<Words> group_terms(const std::string& statement, const std::string& index,
                                const MatrixUnit& unit) {
  return {written(kGroupTerms, statement, index, std::string(unit.name))};
}
inline Typed<Words> split_floats(const std::string& statement) {
  return {written(kSplitFloats, statement)};
}
inline Typed<Words> take_out_zero_point(const std::string& statement, const std::string& array,
                                        Type type) {
  return {written(kTakeOutZeroPoint, statement, array, std::string(type_name(type)))};
}
inline Typed<Words> tensorise(const std::string& loop, const MatrixUnit& unit) {
  return {written(kTensorise, loop, std::string(unit.name))};
}
inline Typed<Words> parallel(const std::string& loop) { return {written(kParallel, loop)}; }
/// Gives the second loop.
inline Typed<std::string> partition(const std::string& loop) { return {written(kPartition, loop)}; }
inline Typed<Words> permute(const std::string& statement, const Words& indices) {
  return {written(kPermute, statement, indices)};
}
inline Typed<Words> phases(const std::string& statement) { return {written(kPhases, statement)}; }
inline Typed<Words> pipeline(const std::string& loop, const std::string& at) {
  return {written(kPipeline, loop, at)};
}
/// Gives the stored part.
inline Typed<std::string> precompute(const std::string& statement) {
  return {written(kPrecompute, statement)};
}
inline Typed<Words> prefetch(const std::string& statement, const std::string& array,
                             const std::string& loop, std::int64_t distance) {
  return {written(kPrefetch, statement, array, loop, distance)};
}
inline Typed<Words> rebase(const std::string& loop) { return {written(kRebase, loop)}; }
inline Typed<Words> reorder(const std::string& moved, const std::string& before) {
  return {written(kReorder, moved, before)};
}
inline Typed<Words> separate(const std::string& statement, const std::string& index) {
  return {written(kSeparate, statement, index)};
}
inline Typed<Words> share(const std::string& array, const std::string& loop) {
  return {written(kShare, array, loop)};
}
inline Typed<Words> shrink(const std::string& temporary) { return {written(kShrink, temporary)}; }
inline Typed<Words> simplify(const std::string& place) { return {written(kSimplify, place)}; }
inline Typed<Words> skew(const std::string& loop) { return {written(kSkew, loop)}; }
inline Typed<Words> speculate(const std::string& loop) { return {written(kSpeculate, loop)}; }
inline Typed<Tiles> split(const std::string& loop, std::int64_t size) {
  return {written(kSplit, loop, size)};
}
inline Typed<Words> split_argmax(const std::string& statement) {
  return {written(kSplitArgmax, statement)};
}
inline Typed<Partials> split_reduction(const std::string& array, const std::string& loop) {
  return {written(kSplitReduction, array, loop)};
}
inline Typed<Words> split_variance(const std::string& statement, const Blocks& blocks) {
  return {written(kSplitVariance, statement, blocks)};
}
/// Gives the copy.
inline Typed<std::string> stage(const std::string& array, const std::string& loop) {
  return {written(kStage, array, loop)};
}
inline Typed<Words> stream(const std::string& statement) { return {written(kStream, statement)}; }
inline Typed<Words> trail(const std::string& first, const std::string& second) {
  return {written(kTrail, first, second)};
}
inline Typed<Words> transpose(const std::string& temporary, std::int64_t a, std::int64_t b) {
  return {written(kTranspose, temporary, a, b)};
}
inline Typed<Words> trickle(const std::string& statement, const std::string& array,
                            const std::string& loop, std::int64_t step) {
  return {written(kTrickle, statement, array, loop, step)};
}
inline Typed<Words> try_plain(const std::string& statement) {
  return {written(kTryPlain, statement)};
}
inline Typed<Words> unroll(const std::string& loop, std::int64_t copies) {
  return {written(kUnroll, loop, copies)};
}
inline Typed<Words> vectorise(const std::string& loop, std::int64_t lanes) {
  return {written(kVectorise, loop, lanes)};
}
inline Typed<Words> winograd(const std::string& statement, const std::string& index,
                             std::int64_t tile, const std::string& across, std::int64_t width) {
  return {written(kWinograd, statement, index, tile, across, width)};
}
inline Typed<Words> winograd(const std::string& statement, const std::string& index,
                             std::int64_t tile) {
  return {written(kWinograd, statement, index, tile)};
}

}  // namespace moves
}  // namespace dojo::expert

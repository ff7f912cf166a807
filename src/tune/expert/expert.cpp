#include "tune/expert/expert.h"

#include "core/analysis/marks.h"
#include "tune/expert/bands.h"
#include "tune/expert/blocks.h"
#include "tune/expert/closing.h"
#include "tune/expert/edges.h"
#include "tune/expert/filters.h"
#include "tune/expert/gpu/gpu.h"
#include "tune/expert/groups.h"
#include "tune/expert/lookahead.h"
#include "tune/expert/loops.h"
#include "tune/expert/online.h"
#include "tune/expert/shared_passes.h"
#include "tune/expert/shares.h"
#include "tune/expert/simplify.h"
#include "tune/expert/stencils.h"
#include "tune/expert/stored_panels.h"
#include "tune/expert/threads.h"
#include "tune/expert/traffic.h"
#include "tune/expert/variance.h"

namespace dojo {
namespace {

void schedule_unmarked_nests(expert::Player& player, const Block& block) {
  for (const std::string& name : expert::Player::loops_in(block)) {
    const Loop loop = player.loop(name);
    if (!has_marks({Stmt::make(loop)})) {
      expert::schedule_nest(player, name);
    } else if (loop.marks.vector == 1) {
      schedule_unmarked_nests(player, loop.body);
    }
  }
}

}  // namespace

Plan play_expert(const Program& program, const Target& target, const Sizes& typical,
                 const Choices& choices) {
  expert::Player player(program, target, typical, choices);
  if (has_marks(program.body)) {
    if (holds_array_code(program.body)) player.play(expert::moves::open());
    return player.plan();
  }
  if (target.is_gpu()) {
    expert::play_for_gpu(player);
    return player.plan();
  }
  expert::tile_products_with_panels(player);
  const std::vector<expert::OnlinePass> passes = expert::take_softmaxes_online(player);
  Names block_loops;
  for (const expert::OnlinePass& pass : passes) {
    block_loops.insert(pass.block_loop);
  }
  expert::simplify_statements(player, block_loops);
  expert::tile_block_products(player);
  expert::transform_filters(player);
  const auto variances = expert::split_variances(player);
  for (const expert::OnlinePass& pass : passes) {
    expert::open_online_pass(player, pass);
  }
  player.set_shares(expert::weigh_statements(player));
  expert::Frame frame = expert::tile_stencils(player);
  expert::border_in_bands(player, frame);
  expert::open_in_groups(player);
  expert::join_block_passes(player, variances);
  for (const std::string& top : player.top_loops()) {
    expert::schedule_within(player, top, frame);
  }
  expert::share_passes(player);
  expert::manage_traffic(player);
  expert::share_among_threads(player);
  expert::fetch_during_tiles(player);
  expert::partition_edges(player);
  return player.plan();
}

Program with_loops_closed(const Program& program, const Target& target, const Sizes& typical) {
  expert::Player player(program, target, typical);
  expert::close_loops_of_reductions(player);
  return player.program();
}

Optimised finish_unmarked_nests(const Program& program, const Target& target,
                                const Sizes& typical) {
  expert::Player player(program, target, typical);
  if (holds_array_code(program.body)) player.play(expert::moves::open());
  const Block body = player.program().body;
  (target.is_gpu() ? expert::bind_unmarked_nests : schedule_unmarked_nests)(player, body);
  return player.plan();
}

}  // namespace dojo

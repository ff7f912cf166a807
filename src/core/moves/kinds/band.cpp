// band LOOP SIZE tiles a short loop of steps, whose body is a series of sweeps, across the sweeps'
// index. Each band takes all the steps, on a part that narrows so that it needs nothing from its
// neighbours. The seams between the bands then catch up. Bands are independent, and so are seams.
// It names the loop over bands, then any over seams; the seams' copies of names end in `.late`.
//
//     for t in 0..4:           ->      for t.band in 0..(N + 63) // 64:
//         for i in 1..N - 1:               for t in 0..4:
//             b[i] = f(a, i)                   for i in max(1, 64 * t.band + 2 * t)..min(...):
//         for j in 1..N - 1:                       ...
//             a[j] = f(b, j)           for t.seam in 0..(N + 63) // 64 + 1:
//                                          for t.late in 0..4:
//                                              ...
#include <algorithm>

#include "core/ir/describe.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/rename.h"
#include "core/moves/sweeps.h"

namespace dojo {
namespace {

constexpr std::int64_t kMostBandedSteps = 1 << 16;

class Bander {
 public:
  explicit Bander(Turn& turn)
      : turn_(turn),
        site_(turn.loop(0)),
        steps_(*site_.stmt().as<Loop>()),
        setting_(turn.setting(site_)),
        size_(turn.number(1, 1, std::int64_t{1} << 30)) {
    require_sweep(turn, steps_);
    for (const Stmt& stmt : steps_.body) {
      take(stmt);
    }
    if (sweeps_.empty()) turn.refuse("it holds no loop");
  }

  Program run() {
    const std::int64_t steps = most_steps();
    insets_ = insets_for(reaches());
    const std::int64_t deepest = insets_.deepest(steps);
    if (size_ < 2 * deepest) {
      turn_.refuse("{} steps need bands of at least {}", steps, 2 * deepest);
    }

    Block block = declarations_;
    Range bands = covering_bands();
    block.push_back(at(site_, Loop{bands, {}, {tile_of(bands, false)}}));
    if (deepest > 0) {
      const Range seams{turn_.fresh(steps_.range.name + ".seam"), bands.start, bands.stop + 1};
      block.push_back(
          at(site_, Loop{seams, {}, renamed_copy(turn_, {tile_of(seams, true)}, ".late")}));
    }
    return replace(turn_.program(), site_, block);
  }

 private:
  /// Temporaries carry values from the bands to the seams, so they are declared before both.
  void take(const Stmt& stmt) {
    const std::string& time = steps_.range.name;
    if (const auto* declaration = stmt.as<Declare>()) {
      if (depends_on(stmt, time) || !buffers_read(Block{stmt}).empty()) {
        turn_.refuse("the shape of {} may change from step to step", declaration->buffer.name);
      }
      declarations_.push_back(stmt);
      return;
    }
    const auto* sweep = stmt.as<Loop>();
    if (!sweep) turn_.refuse("{} is not a loop; open or enclose it", describe(stmt));
    require_sweep(turn_, *sweep);
    if (depends_on(sweep->range, time)) {
      turn_.refuse("the bounds of {} change from step to step", sweep->range.name);
    }
    turn_.refuse_if(
        carried_conflict({turn_.program(), setting_.facts.inside(steps_.range)}, *sweep));
    sweeps_.push_back(*sweep);
  }

  std::int64_t most_steps() const {
    const auto steps = setting_.facts.constant_upper_bound(steps_.range.extent());
    if (!steps || *steps > kMostBandedSteps) turn_.refuse("it may take too many steps; split it");
    return std::max<std::int64_t>(*steps, 1);
  }

  /// The sweep as if each of its iterations took all the steps, to compare any step with any other.
  Loop over_all_steps(const Loop& sweep) const {
    return {sweep.range, {}, nest({steps_.range}, sweep.body, site_.stmt().location())};
  }

  std::int64_t lag_between(const Loop& first, const Loop& second, std::int64_t least) const {
    if (const auto lag = least_lag(setting_, first, second, least)) return *lag;
    turn_.refuse("{} and {} may meet more than {} iterations apart", first.range.name,
                 second.range.name, kLongestLag);
  }

  Reaches reaches() const {
    Reaches reaches(sweeps_.size(), std::vector<std::int64_t>(sweeps_.size()));
    for (std::size_t a = 0; a < sweeps_.size(); ++a) {
      for (std::size_t b = a; b < sweeps_.size(); ++b) {
        const Loop first = over_all_steps(sweeps_[a]);
        const Loop second = over_all_steps(sweeps_[b]);
        const std::int64_t one_way = lag_between(first, second, 0);
        reaches[a][b] = reaches[b][a] = a == b ? one_way : lag_between(second, first, one_way);
      }
    }
    return reaches;
  }

  Range covering_bands() {
    Index start = sweeps_.front().range.start;
    Index stop = sweeps_.front().range.stop;
    for (const Loop& sweep : sweeps_) {
      start = min(start, sweep.range.start);
      stop = max(stop, sweep.range.stop);
    }
    const Facts& facts = setting_.facts;
    return {turn_.fresh(steps_.range.name + ".band"), floor_div(facts.simplify(start), size_),
            ceil_div(facts.simplify(stop), size_)};
  }

  /// All the steps of one band, or of the seam before it.
  Stmt tile_of(const Range& tiles, bool is_seam) const {
    const Facts facts = setting_.facts.inside(tiles).inside(steps_.range);
    const Index edge = index_of(tiles) * size_;
    const Index elapsed = index_of(steps_.range) - steps_.range.start;
    Block body;
    for (std::size_t position = 0; position < sweeps_.size(); ++position) {
      const Index inset = (elapsed * insets_.slope) + insets_.first[position];
      Loop sweep = sweeps_[position];
      Range& range = sweep.range;
      range.start = facts.simplify(max(range.start, is_seam ? edge - inset : edge + inset));
      range.stop = facts.simplify(min(range.stop, is_seam ? edge + inset : edge + size_ - inset));
      body.push_back(at(site_, sweep));
    }
    return at(site_, Loop{steps_.range, steps_.marks, body});
  }

  Turn& turn_;
  Site site_;
  const Loop& steps_;
  Setting setting_;
  std::int64_t size_;
  Block declarations_;
  std::vector<Loop> sweeps_;
  Insets insets_;
};

Program band(Turn& turn) { return Bander(turn).run(); }

Offers offers_to_band(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  const auto is_sweep = [](const Stmt& stmt) { return stmt.as<Loop>() || stmt.as<Declare>(); };
  if (!loop || loop->body.size() < 2 || !std::ranges::all_of(loop->body, is_sweep)) return {};
  return offer_loop(site, {16, 256});
}

}  // namespace

const MoveKind kBand{
    .name = "band",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}, {"SIZE"}},
               "cuts some steps of a stencil into independent bands, and then the seams between "
               "them",
               "the steps have no limit; the bands are too narrow for them; a sweep's own "
               "iterations conflict"}},
    .play = band,
    .offer = offers_to_band,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo

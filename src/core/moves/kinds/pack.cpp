// pack STATEMENT LOOP DIMENSION... computes operands of a statement ahead of a loop, into buffers
// with one dimension for each loop listed. It takes each largest part of the value that reads an
// array and, of the loops from LOOP inward, uses the last listed one and no unlisted one. For each
// such part it names the buffer, the statement that fills it and that statement's loops.
// pack_reads STATEMENT ARRAY LOOP DIMENSION... takes just the reads of one array in that way.
//
//     for i in 0..M:                   ->      b.packed[k2, j2] = b[j2, k2]
//         for j in 0..N:                       for i in 0..M:
//             for k in 0..K:                       for j in 0..N:
//                 c[i, j] += a[i, k] * b[j, k]         for k in 0..K:
//                                                          c[i, j] += a[i, k] * b.packed[k, j]
#include <algorithm>

#include "core/analysis/tensorised.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

constexpr std::int64_t kLongestFixedDimension = 1024;

class Packer {
 public:
  /// The dimensions are the arguments after the loop's.
  Packer(Turn& turn, const Site& statement, const Site& loop, std::size_t place_of_loop)
      : turn_(turn),
        location_(statement.stmt().location()),
        buffers_(buffers_of(turn.program())),
        outside_(loop.facts(turn.program())),
        changing_(buffers_written({loop.stmt()})) {
    const auto* terms = statement.parent()->stmt().as<Loop>();
    is_for_unit_ = terms && !terms->marks.unit.empty();
    const Facts inside = statement.facts(turn.program());
    omitted_ = inside.range_names();
    for (const Range& range : outside_.ranges()) {
      omitted_.erase(range.name);
    }
    std::vector<Range> listed;
    const std::size_t end = std::max(turn.argument_count(), place_of_loop + 2);
    for (std::size_t position = place_of_loop + 1; position < end; ++position) {
      if (omitted_.erase(turn.word(position)) == 0) {
        turn.refuse("{} is not one more loop between {} and the statement", turn.word(position),
                    turn.word(place_of_loop));
      }
      listed.push_back(*std::ranges::find(inside.ranges(), turn.word(position), &Range::name));
    }
    widen(listed, inside);
  }

  std::optional<Expr> replacement(const Expr& part) {
    const Names read_buffers = buffers_read(part);
    if (read_buffers.empty() || intersects(read_buffers, changing_) ||
        intersects(variables_of(part), omitted_) || !depends_on(part, ranges_.back().name) ||
        !can_speculate(part, outside_.inside(ranges_), buffers_)) {
      return std::nullopt;
    }
    if (!packed_.contains(part)) packed_.emplace(part, fill(part, *read_buffers.begin()));
    return packed_.at(part);
  }

  const Block& fills() const { return fills_; }

 private:
  /// Gives each listed loop every value that it takes in any iteration of the unlisted ones.
  void widen(const std::vector<Range>& listed, const Facts& inside) {
    Names later = names_of(listed);
    for (const Range& range : listed) {
      later.erase(range.name);
      const auto start = inside.lower_bound(range.start, omitted_);
      const auto stop = inside.upper_bound(range.stop, omitted_);
      if (range.step != 1 || !start || !stop) {
        turn_.refuse("loop {} has a step, or bounds with no known limit", range.name);
      }
      if (intersects(variables_of(*start), later) || intersects(variables_of(*stop), later)) {
        turn_.refuse("the bounds of {} use a loop that is listed after it", range.name);
      }
      const Facts facts = outside_.inside(ranges_);
      ranges_.push_back({range.name, facts.simplify(*start), facts.simplify(*stop)});
      const auto room = room_for(ranges_.back().extent(), facts, names_of(ranges_));
      if (!room) turn_.refuse("the sizes set no limit to loop {}", range.name);
      // A long block of an open size is seldom full, so it takes only what the size can fill.
      const bool is_long = room->as_constant() > kLongestFixedDimension;
      shape_.push_back(
          is_long ? facts.upper_bound(ranges_.back().extent(), facts.range_names()).value_or(*room)
                  : *room);
      subscripts_.push_back(index_of(range) - ranges_.back().start);
    }
  }

  Expr fill(const Expr& part, const std::string& source) {
    // A unit reads a rounded value in its own type. The store rounds it.
    const auto* rounding = is_for_unit_ && type_of_operand(part) ? part.as<Cast>() : nullptr;
    const Buffer buffer{turn_.fresh(source + ".packed"),
                        rounding ? rounding->to : stored_type_of(part), shape_};
    const Expr& value =
        rounding && rounding->operand.type() == part.type() ? rounding->operand : part;
    const std::string name = turn_.fresh(buffer.name + ".fill");
    Substitution renaming;
    std::vector<Range> ranges;
    for (const Range& range : ranges_) {
      ranges.push_back(substitute(range, renaming));
      ranges.back().name =
          turn_.fresh(source + ".pack." + range.name.substr(range.name.find('.') + 1));
      renaming[range.name] = index_of(ranges.back());
    }
    const Block store{assign(name, element(buffer, subscripts_), value, location_)};
    fills_.push_back(declare(buffer, location_));
    append(fills_, nest(ranges, substitute(store, renaming), location_));
    return read(buffer, subscripts_);
  }

  Turn& turn_;
  Location location_;
  Buffers buffers_;
  Facts outside_;
  Names changing_;
  bool is_for_unit_ = false;
  Names omitted_;
  std::vector<Range> ranges_;
  std::vector<Index> shape_;
  std::vector<Index> subscripts_;
  std::map<Expr, Expr> packed_;
  Block fills_;
};

Program pack_parts(Turn& turn, std::size_t place_of_loop,
                   const std::function<bool(const Expr&)>& is_wanted) {
  const Site site = turn.assign(0);
  const Site loop = turn.loop(place_of_loop);
  if (!site.within(loop.stmt().as<Loop>()->body)) turn.refuse("the statement is not in that loop");
  if (holds_array_code({site.stmt()})) turn.refuse("the statement must be opened first");

  Packer packer(turn, site, loop, place_of_loop);
  Assign statement = *site.stmt().as<Assign>();
  statement.value = replace_parts(statement.value, [&](const Expr& part) {
    return is_wanted(part) ? packer.replacement(part) : std::nullopt;
  });
  if (packer.fills().empty()) {
    turn.refuse("no operand uses just those loops, stays unchanged and is always in bounds");
  }
  const Program reading = replace(turn.program(), site, {at(site, statement)});
  const Site place = *find_loop(reading.body, turn.word(place_of_loop));
  Block block = packer.fills();
  block.push_back(place.stmt());
  return replace(reading, place, block);
}

Program pack(Turn& turn) {
  return pack_parts(turn, 1, [](const Expr&) { return true; });
}

Program pack_reads(Turn& turn) {
  const std::string array = turn.buffer(1).name;
  return pack_parts(turn, 2, [&](const Expr& part) {
    return part.as<Load>() && part.as<Load>()->access.buffer == array;
  });
}

/// A quick test, which any operand that can be packed passes.
bool has_packable_read(const Assign& statement, const Names& changing, const std::string& omitted) {
  return any_expr(statement.value, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    return load && !changing.contains(load->access.buffer) && !depends_on(load->access, omitted);
  });
}

/// For each loop around the statement: it and the loops inside, with all but one listed.
Offers offers_to_pack(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Offers offers;
  std::vector<std::string> loops;
  for (auto outer = site.parent(); outer; outer = outer->parent()) {
    if (!outer->stmt().as<Loop>()) continue;
    loops.insert(loops.begin(), outer->stmt().as<Loop>()->range.name);
    const Names changing = buffers_written({outer->stmt()});
    for (const std::string& omitted : loops.size() > 1 ? loops : std::vector<std::string>{""}) {
      std::vector<std::string> arguments{statement->name, loops.front()};
      std::ranges::remove_copy(loops, std::back_inserter(arguments), omitted);
      if (!depends_on(statement->value, arguments.back())) continue;
      if (!has_packable_read(*statement, changing, omitted)) continue;
      offers.push_back(arguments);
    }
  }
  return offers;
}

/// For each array that the statement reads: the outermost loop, with all those that move the read.
Offers offers_to_pack_reads(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement || !statement->accumulate) return {};
  std::vector<std::string> loops;
  for (auto outer = site.parent(); outer; outer = outer->parent()) {
    if (const auto* loop = outer->stmt().as<Loop>()) loops.insert(loops.begin(), loop->range.name);
  }
  Offers offers;
  for_each_expr(statement->value, [&](const Expr& part) {
    if (!part.as<Load>() || loops.empty()) return;
    std::vector<std::string> arguments{statement->name, part.as<Load>()->access.buffer, loops[0]};
    std::ranges::copy_if(loops, std::back_inserter(arguments),
                         [&](const std::string& loop) { return depends_on(part, loop); });
    if (arguments.size() > 3) offers.push_back(arguments);
  });
  return offers;
}

}  // namespace

const MoveKind kPackReads{
    .name = "pack_reads",
    .forms = {{MoveGroup::Memory,
               {{"STATEMENT"}, {"ARRAY"}, {"LOOP"}, {"DIMENSION", Need::OneOrMore}},
               "packs just what is read of `ARRAY`, and leaves the arithmetic on it where it is",
               "as for `pack`"}},
    .play = pack_reads,
    .offer = offers_to_pack_reads,
    .traits = {.reads_early = true},
};

const MoveKind kPack{
    .name = "pack",
    .forms = {{MoveGroup::Memory,
               {{"STATEMENT"}, {"LOOP"}, {"DIMENSION", Need::OneOrMore}},
               "copies operands before `LOOP`, in their own types, with a dimension for each loop "
               "listed",
               "no unchanging operand uses just those loops"}},
    .play = pack,
    .offer = offers_to_pack,
    .traits = {.reads_early = true},
};

}  // namespace dojo

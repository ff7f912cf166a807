#include "tune/expert/player.h"
#include "tune/expert/repairs.h"

#include <algorithm>
#include <charconv>

namespace dojo::expert {
namespace {

constexpr std::int64_t kLikelySize = 256;
constexpr std::int64_t kLikelySizeOnGpu = 1024;
constexpr std::int64_t kLikelyWindow = 3;
/// For a range whose bounds are read from data.
constexpr std::int64_t kLikelyRun = 32;

/// A size that is read from data is taken to lie halfway to its limit.
std::int64_t likely_start(const Range& range, const Sizes& values) {
  if (!reads_data(range.start) || range.extent() != 1)
    return evaluate(range.start, values).value_or(0);
  const std::optional<Index> limit = Facts().upper_bound(range.start, {});
  return limit ? evaluate(*limit, values).value_or(0) / 2 : 0;
}
/// A nest with less than this share of the work is not worth a search's time.
constexpr double kSlightShare = 0.02;
constexpr std::int64_t kLargestChoice = std::int64_t{1} << 24;

/// Sizes that are taken off a dimension, as a filter's width is.
Names window_sizes(const Program& program) {
  Names windows;
  for (const Parameter& parameter : program.parameters) {
    for (const Index& dimension : parameter.buffer.shape) {
      const auto note = [&](const Index& sum) {
        for (const Term& term : sum.terms()) {
          if (term.coefficient < 0) windows.merge(variables_of(Index(term)));
        }
      };
      note(dimension);
      for_each_atom(dimension,
                    [&](const Atom& atom) { std::ranges::for_each(atom->operands, note); });
    }
  }
  return windows;
}

Site site_of(const Program& program, const std::string& name) {
  if (auto site = find_loop(program.body, name)) return *site;
  if (auto site = find_assign(program.body, name)) return *site;
  internal_error("the expert lost track of " + name);
}

}  // namespace

Player::Player(const Program& program, const Target& target, const Sizes& typical, Choices choices)
    : state_{program},
      choosing_(std::make_shared<Choosing>(Choosing{std::move(choices)})),
      target_(&target),
      sizes_(typical) {
  const Names windows = window_sizes(program);
  const std::int64_t likely = target.is_gpu() ? kLikelySizeOnGpu : kLikelySize;
  for (const std::string& size : program.all_sizes()) {
    if (sizes_.emplace(size, windows.contains(size) ? kLikelyWindow : likely).second) {
      guessed_.insert(size);
    }
  }
}

Words Player::play_move(const Move& move) {
  Played played = dojo::play(state_.program, move);
  state_.program = std::move(played.program);
  state_.schedule.push_back(move);
  if (move.kind == kBranch.name) branched_.insert(move.arguments[1]);
  return std::move(played.names);
}

bool Player::attempt_all(const std::function<void()>& moves) {
  Program before = state_.program;
  const std::size_t played = state_.schedule.size();
  try {
    moves();
    return true;
  } catch (const Refusal&) {
    state_.program = std::move(before);
    state_.schedule.resize(played);
    return false;
  }
}

std::string Player::choose(const std::string& key, std::vector<Alternative> alternatives) const {
  Decision decision{key, alternatives.front().value, alternatives.front().value};
  if (std::ranges::count(alternatives, chosen(key), &Alternative::value) > 0)
    decision.taken = chosen(key);
  if (alternatives.size() == 1) return decision.taken;
  decision.alternatives = std::move(alternatives);
  std::erase_if(choosing_->decisions, [&](const Decision& earlier) { return earlier.key == key; });
  return choosing_->decisions.emplace_back(std::move(decision)).taken;
}

bool Player::choose_whether(const std::string& key, bool rule, double other_cost) const {
  return choose(key, {{rule ? "yes" : "no"}, {rule ? "no" : "yes", other_cost}}) == "yes";
}

std::int64_t Player::choose_number(const std::string& key, std::int64_t rule,
                                   const std::vector<std::int64_t>& others) const {
  std::vector<Alternative> alternatives{{std::to_string(rule)}};
  const auto offer = [&](std::int64_t number) {
    const std::string value = std::to_string(number);
    const bool is_new = std::ranges::count(alternatives, value, &Alternative::value) == 0;
    if (is_new && number > 0 && number <= kLargestChoice) alternatives.push_back({value});
  };
  std::ranges::for_each(others, offer);
  const std::string text = chosen(key);
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  offer(number);
  return std::stoll(choose(key, std::move(alternatives)));
}

std::string Player::chosen(const std::string& key) const {
  const auto found = choosing_->choices.find(key);
  return found == choosing_->choices.end() ? "" : found->second;
}

void Player::weigh(const std::string& nest, double cycles) const {
  choosing_->cycles[nest] = cycles;
}

Plan Player::plan() const {
  double heaviest = 0;
  for (const auto& [nest, cycles] : choosing_->cycles) {
    heaviest = std::max(heaviest, cycles);
  }
  Plan plan{state_, choosing_->decisions};
  std::erase_if(plan.decisions, [&](const Decision& decision) {
    const auto weighed = choosing_->cycles.find(decision.key.substr(decision.key.rfind(' ') + 1));
    return weighed != choosing_->cycles.end() && weighed->second < kSlightShare * heaviest &&
           decision.taken == decision.rule;
  });
  return plan;
}

Loop Player::loop(const std::string& name) const {
  const auto site = find_loop(program().body, name);
  if (!site) internal_error("the expert lost track of loop " + name);
  return *site->stmt().as<Loop>();
}

Assign Player::assign(const std::string& name) const {
  const auto site = find_assign(program().body, name);
  if (!site) internal_error("the expert lost track of statement " + name);
  return *site->stmt().as<Assign>();
}

Facts Player::facts_at(const std::string& name) const {
  return site_of(program(), name).facts(program());
}

Words Player::loops_in(const Block& block) {
  Words names;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<Loop>()) names.push_back(loop->range.name);
    if (const auto* branch = stmt.as<If>()) {
      std::ranges::copy(loops_in(branch->then_block), std::back_inserter(names));
      std::ranges::copy(loops_in(branch->else_block), std::back_inserter(names));
    }
  }
  return names;
}

double Player::likely(const Index& index, const std::vector<Range>& enclosing) const {
  Sizes values = sizes_;
  for (const Range& range : enclosing) {
    const std::int64_t extent = evaluate(range.extent(), values).value_or(kLikelyRun);
    const std::int64_t middle = std::max<std::int64_t>(extent - 1, 0) / 2;
    values[range.name] = likely_start(range, values) + (middle * range.step);
  }
  return static_cast<double>(evaluate(index, values).value_or(kLikelyRun));
}

double Player::likely_extent(const Range& range, const std::vector<Range>& enclosing) const {
  return std::max(likely(range.extent(), enclosing), 1.0);
}

double Player::likely_bytes(const Buffer& buffer) const {
  double bytes = byte_size(buffer.type);
  for (const Index& dimension : buffer.shape) {
    bytes *= std::max(likely(dimension), 1.0);
  }
  return bytes;
}

bool Player::is_likely(const Facts& facts) const {
  std::vector<Index> equalities;
  for (const std::string& size : branched_) {
    const Index error = Index::variable(size) - sizes_.at(size);
    equalities.insert(equalities.end(), {error, -error});
  }
  return equalities.empty() || facts.allows(equalities);
}

bool Player::is_likely(const std::string& name) const {
  const Site site = site_of(program(), name);
  if (site.stmt().as<Assign>() && reduces_only_to_repair(*site.stmt().as<Assign>())) return false;
  for (auto outer = site.parent(); outer; outer = outer->parent()) {
    const auto* branch = outer->stmt().as<If>();
    if (branch && site.within(branch->then_block) && tests_for_nan(branch->condition)) return false;
  }
  return is_likely(site.facts(program()));
}

std::optional<bool> Player::is_slight(const Block& block) const {
  const auto holds = [&](const Names& names) {
    return any_stmt(block, [&](const Stmt& stmt) {
      return stmt.as<Assign>() && names.contains(stmt.as<Assign>()->name);
    });
  };
  if (!shares_ || shares_->slight.empty()) return std::nullopt;
  if (holds(shares_->heavy)) return false;
  return holds(shares_->slight) ? std::optional(true) : std::nullopt;
}

bool Player::has_guessed_shape(const Buffer& buffer) const {
  return std::ranges::any_of(buffer.shape, [&](const Index& extent) { return is_guess(extent); });
}

bool Player::is_guess(const Index& index) const {
  return intersects(variables_of(index), guessed_);
}

}  // namespace dojo::expert

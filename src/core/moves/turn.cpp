#include "core/moves/turn.h"

#include <algorithm>
#include <charconv>

#include "core/ir/traverse.h"
#include "core/moves/build.h"

namespace dojo {
namespace {

/// Newcomers name a loop by its index alone, or before there is one.
std::string advice_on_loop(const Program& program, const std::string& written) {
  const Names names = names_of(program);
  for (const std::string& name : names) {
    if (name.ends_with("." + written) && find_loop(program.body, name)) {
      return fmt::format("; did you mean '{}'?", name);
    }
  }
  return holds_array_code(program.body) ? "; 'open' turns statements into loops" : "";
}

}  // namespace

const std::string& Turn::word(std::size_t position) const {
  if (position >= argument_count()) refuse("an argument is missing");
  return move_.arguments[position];
}

std::int64_t Turn::number(std::size_t position, std::int64_t least, std::int64_t most) const {
  const std::string& text = word(position);
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > most) {
    refuse("{} is not a whole number from {} to {}", text, least, most);
  }
  return value;
}

Site Turn::loop(std::size_t position) const {
  if (auto site = find_loop(program_.body, word(position))) return *site;
  refuse("there is no loop {}{}", word(position), advice_on_loop(program_, word(position)));
}

Site Turn::assign(std::size_t position) const {
  if (auto site = find_assign(program_.body, word(position))) return *site;
  refuse("there is no statement {}", word(position));
}

Site Turn::loop_or_assign(std::size_t position) const {
  if (auto site = find_loop(program_.body, word(position))) return *site;
  if (auto site = find_assign(program_.body, word(position))) return *site;
  refuse("there is no loop or statement {}", word(position));
}

Site Turn::temporary(std::size_t position) const {
  if (auto site = find_declare(program_.body, word(position))) return *site;
  if (program_.parameter(word(position))) refuse("{} belongs to the caller", word(position));
  refuse("there is no temporary {}", word(position));
}

Buffer Turn::buffer(std::size_t position) const {
  const Buffers buffers = buffers_of(program_);
  const auto found = buffers.find(word(position));
  if (found == buffers.end()) refuse("there is no array {}", word(position));
  return found->second;
}

std::string Turn::fresh(const std::string& wanted) {
  if (taken_.empty()) taken_ = names_of(program_);
  return new_names_.emplace_back(claim_name(wanted, taken_));
}

void Turn::refuse_if_strict() const {
  if (program_.strict) refuse("it changes how floats round, and the kernel is strict");
}

void Turn::require_steady_bounds(const Loop& loop) const {
  if (intersects(buffers_read(loop.range), buffers_written(loop.body))) {
    refuse("loop {} writes an array that its bounds read", loop.range.name);
  }
}

bool MoveForm::takes(std::size_t count) const {
  const std::size_t optional = std::ranges::count(arguments, Need::Optional, &MoveArgument::need);
  const bool is_open_ended = arguments.back().need == Need::OneOrMore;
  return count + optional >= arguments.size() && (is_open_ended || count <= arguments.size());
}

std::string MoveForm::usage() const {
  std::string text;
  for (const auto& [name, need] : arguments) {
    if (!text.empty()) text += ' ';
    text += need == Need::Optional ? fmt::format("[{}]", name) : std::string(name);
    if (need == Need::OneOrMore) text += "...";
  }
  return text;
}

Offers offer_loop(const Site& site, std::initializer_list<int> numbers) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop) return {};
  if (numbers.size() == 0) return {{loop->range.name}};
  Offers offers;
  for (const int number : numbers) {
    offers.push_back({loop->range.name, std::to_string(number)});
  }
  return offers;
}

Offers offer_assign(const Site& site) {
  const auto* assign = site.stmt().as<Assign>();
  return assign ? Offers{{assign->name}} : Offers{};
}

Offers offer_reduced_indices(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Offers offers;
  for (const Expr& reduction : outermost_reductions(statement->value)) {
    for (const Range& range : reduction.as<Reduce>()->ranges) {
      offers.push_back({statement->name, range.name});
    }
  }
  return offers;
}

Offers offer_temporary(const Site& site) {
  const auto* declare = site.stmt().as<Declare>();
  return declare ? Offers{{declare->buffer.name}} : Offers{};
}

std::optional<std::string> handle_of(const Stmt& stmt) {
  const Block block{stmt};
  const auto site =
      find_site(block, [](const Stmt& inner) { return inner.as<Loop>() || inner.as<Assign>(); });
  if (!site) return std::nullopt;
  const auto* loop = site->stmt().as<Loop>();
  return loop ? loop->range.name : site->stmt().as<Assign>()->name;
}

}  // namespace dojo

#include "core/grad/draft.h"

#include "core/moves/array_statement.h"
#include "core/moves/rename.h"

namespace dojo::grad {

Draft::Draft(const Program& program)
    : program_(program),
      names_(names_of(program)),
      buffers_(buffers_of(program)),
      declared_(declared_names(program)) {}

Buffer Draft::add(const std::string& wanted, Type type, std::vector<Index> shape) {
  const Buffer buffer{fresh(wanted), type, std::move(shape)};
  add(buffer);
  return buffer;
}

void Draft::add(const Buffer& buffer) {
  names_.insert(buffer.name);
  declared_.insert(buffer.name);
  buffers_[buffer.name] = buffer;
}

std::optional<Table> Draft::table(const std::string& wanted, Type type,
                                  const std::vector<Range>& ranges, const Facts& facts) {
  std::vector<Index> shape;
  std::vector<Index> subscripts;
  Facts inside = facts;
  for (const Range& range : ranges) {
    const auto room = room_for(range.extent(), inside, names_of(ranges));
    if (!room) return std::nullopt;
    shape.push_back(facts.simplify(max(*room, 0)));
    subscripts.push_back(index_of(range) - range.start);
    inside = inside.inside(range);
  }
  const Buffer buffer = add(wanted, type, shape);
  return Table{buffer, element(buffer, subscripts)};
}

std::vector<Range> Draft::ranges_over(const std::vector<Index>& shape) {
  constexpr std::string_view kLetters = "ijklmn";
  while (indices_.size() < shape.size()) {
    const std::string letter(1, kLetters[indices_.size() % kLetters.size()]);
    const bool is_free = declared_.insert(letter).second;
    names_.insert(letter);
    indices_.push_back(is_free ? letter : fresh(letter));
  }
  std::vector<Range> ranges;
  ranges.reserve(shape.size());
  for (const Index& length : shape) {
    ranges.push_back({indices_[ranges.size()], 0, length});
  }
  return ranges;
}

Stmt Draft::zero_fill(const Buffer& buffer) {
  const std::vector<Range> ranges = ranges_over(buffer.shape);
  Access target = element(buffer);
  std::ranges::transform(ranges, std::back_inserter(target.subscripts), index_of);
  return statement(ranges, target, zero(compute_type(buffer.type)));
}

Stmt Draft::copy(Access from, Access to, const std::vector<Index>& shape) {
  const std::vector<Range> ranges = ranges_over(shape);
  for (const Range& range : ranges) {
    from.subscripts.push_back(index_of(range));
    to.subscripts.push_back(index_of(range));
  }
  return statement(ranges, to, cast(compute_type(buffer(to.buffer).type), read(from)));
}

Stmt statement(std::vector<Range> ranges, Access target, Expr value,
               std::optional<Reduction> accumulate) {
  std::string name = target.buffer;
  return Stmt::make(
      Assign{std::move(name), std::move(ranges), std::move(target), accumulate, std::move(value)});
}

Expr zero(Type type) { return integer_constant(0, type); }

Expr guarded(const Guard& guard, const Expr& value) {
  const Expr nothing = zero(value.type());
  return operate(Op::Select,
                 {guard.condition, guard.truth ? value : nothing, guard.truth ? nothing : value});
}

bool covers(const Assign& statement, const Buffer& buffer) {
  if (statement.target.buffer != buffer.name || statement.ranges.size() != buffer.shape.size())
    return false;
  Names used;
  for (std::size_t dimension = 0; dimension < buffer.shape.size(); ++dimension) {
    const std::string* index = statement.target.subscripts[dimension].as_variable();
    if (!index || !used.insert(*index).second) return false;
    if (std::ranges::count(statement.ranges, Range{*index, 0, buffer.shape[dimension]}) == 0)
      return false;
  }
  return true;
}

Block with_temporary_renamed(const Block& block, const std::string& from, const std::string& to) {
  return rewrite_stmts(with_buffer_renamed(block, from, to), [&](const Stmt& stmt) -> Block {
    if (!stmt.as<Declare>() || stmt.as<Declare>()->buffer.name != from) return {stmt};
    Buffer buffer = stmt.as<Declare>()->buffer;
    buffer.name = to;
    return {declare(buffer, stmt.location())};
  });
}

}  // namespace dojo::grad

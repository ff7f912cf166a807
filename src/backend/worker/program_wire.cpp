#include "backend/worker/program_wire.h"

#include <cereal/types/common.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>

namespace dojo {
namespace {

/// Each struct is taken apart whole, so a field that is added and not sent fails to compile.
class ProgramWriter {
 public:
  explicit ProgramWriter(cereal::BinaryOutputArchive& archive) : archive_(archive) {}

  void write(const Program& program) {
    const auto& [name, parameters, sizes, requirements, strict, body, file, ruled_calls] = program;
    put(name, parameters, sizes, requirements, strict, body, file);
  }

 private:
  template <class... Values>
  void put(const Values&... values) {
    (write(values), ...);
  }

  template <class Value>
  void write(const Value& value) {
    archive_(value);
  }

  template <class Element>
  void write(const std::vector<Element>& elements) {
    put(elements.size());
    for (const Element& element : elements) {
      write(element);
    }
  }

  template <class... Kinds>
  void write(const std::variant<Kinds...>& value) {
    put(value.index());
    std::visit([this](const auto& alternative) { this->write(alternative); }, value);
  }

  void write(const Location& location) { put(location.line, location.column); }
  void write(const Index& index) { put(index.constant_term(), index.terms()); }
  void write(const Term& term) { put(term.factors, term.coefficient); }
  void write(const Expr& expr) { put(expr.type(), expr.node().value); }
  void write(const Stmt& stmt) { put(stmt.location(), stmt.node().value); }

  void write(const Atom& atom) {
    const auto& [kind, name, operands, data] = *atom.operator->();
    put(kind, name, operands);
    if (kind == AtomKind::Data) put(*data);
  }

#define DOJO_WRITE(Struct, ...)        \
  void write(const Struct& value) {    \
    const auto& [__VA_ARGS__] = value; \
    put(__VA_ARGS__);                  \
  }
  DOJO_WRITE(Range, name, start, stop, step)
  DOJO_WRITE(Access, buffer, subscripts, checked, location)
  DOJO_WRITE(Constant, real, integer)
  DOJO_WRITE(IndexValue, index)
  DOJO_WRITE(Load, access, stored)
  DOJO_WRITE(Cast, to, operand)
  DOJO_WRITE(Apply, op, operands)
  DOJO_WRITE(Reduce, reduction, ranges, body)
  DOJO_WRITE(Buffer, name, type, shape, is_shared)
  DOJO_WRITE(Declare, buffer)
  DOJO_WRITE(Assign, name, ranges, target, accumulate, assigned, stream)
  DOJO_WRITE(Marks, parallel, vector, interleave, unroll, level, threads, unit)
  DOJO_WRITE(Loop, range, marks, body)
  DOJO_WRITE(If, condition, then_block, else_block)
  DOJO_WRITE(Prefetch, access)
  DOJO_WRITE(Raise, message)
  DOJO_WRITE(Parameter, buffer, role, location, is_constant, is_complex)
#undef DOJO_WRITE

  cereal::BinaryOutputArchive& archive_;
};

/// Expressions have no empty state for cereal to fill, so each struct is made from its fields.
/// Those are read in order because they stand in braces.
class ProgramReader {
 public:
  explicit ProgramReader(cereal::BinaryInputArchive& archive) : archive_(archive) {}

  template <class Value>
  Value take() {
    return read(Tag<Value>{});
  }

 private:
  template <class Value>
  using Tag = std::type_identity<Value>;

  template <class Struct, class... Fields>
  Struct made_of() {
    return Struct{take<Fields>()...};
  }

  template <class Value>
  Value read(Tag<Value> /*tag*/) {
    Value value{};
    archive_(value);
    return value;
  }

  template <class Element>
  std::vector<Element> read(Tag<std::vector<Element>> /*tag*/) {
    std::vector<Element> elements;
    for (auto left = take<std::size_t>(); left > 0; --left) {
      elements.push_back(take<Element>());
    }
    return elements;
  }

  template <class... Kinds>
  std::variant<Kinds...> read(Tag<std::variant<Kinds...>> /*tag*/) {
    using Variant = std::variant<Kinds...>;
    using Reader = Variant (*)(ProgramReader&);
    constexpr std::array<Reader, sizeof...(Kinds)> kReaders{
        [](ProgramReader& reader) { return Variant(reader.take<Kinds>()); }...};
    return kReaders.at(take<std::size_t>())(*this);
  }

  Index read(Tag<Index> /*tag*/) {
    Index index = take<std::int64_t>();
    for (const Term& term : take<std::vector<Term>>()) {
      index = index + Index(term);
    }
    return index;
  }

  Atom read(Tag<Atom> /*tag*/) {
    auto node = made_of<AtomNode, AtomKind, std::string, std::vector<Index>>();
    if (node.kind == AtomKind::Data) node.data = std::make_shared<const Expr>(take<Expr>());
    return Atom(std::make_shared<const AtomNode>(std::move(node)));
  }

  Expr read(Tag<Expr> /*tag*/) {
    return Expr(
        std::make_shared<const ExprNode>(made_of<ExprNode, Type, decltype(ExprNode::value)>()));
  }

  Stmt read(Tag<Stmt> /*tag*/) {
    const auto location = take<Location>();
    const auto make = [&](auto value) { return Stmt::make(std::move(value), location); };
    return std::visit(make, take<decltype(StmtNode::value)>());
  }

#define DOJO_READ(Struct, ...) \
  Struct read(Tag<Struct> /*tag*/) { return made_of<Struct, __VA_ARGS__>(); }
  DOJO_READ(Location, int, int)
  DOJO_READ(Term, std::vector<Atom>, std::int64_t)
  DOJO_READ(Range, std::string, Index, Index, std::int64_t)
  DOJO_READ(Access, std::string, std::vector<Index>, bool, Location)
  DOJO_READ(Constant, double, std::int64_t)
  DOJO_READ(IndexValue, Index)
  DOJO_READ(Load, Access, Type)
  DOJO_READ(Cast, Type, Expr)
  DOJO_READ(Apply, Op, std::vector<Expr>)
  DOJO_READ(Reduce, Reduction, std::vector<Range>, Expr)
  DOJO_READ(Buffer, std::string, Type, std::vector<Index>, bool)
  DOJO_READ(Declare, Buffer)
  DOJO_READ(Assign, std::string, std::vector<Range>, Access, std::optional<Reduction>, Expr, bool)
  DOJO_READ(Marks, bool, int, int, int, GpuLevel, int, std::string)
  DOJO_READ(Loop, Range, Marks, Block)
  DOJO_READ(If, Expr, Block, Block)
  DOJO_READ(Prefetch, Access)
  DOJO_READ(Raise, std::string)
  DOJO_READ(Parameter, Buffer, Role, Location, bool, bool)
  DOJO_READ(Program, std::string, std::vector<Parameter>, std::vector<std::string>,
            std::vector<Expr>, bool, Block, std::string)
#undef DOJO_READ

  cereal::BinaryInputArchive& archive_;
};

}  // namespace

void save(cereal::BinaryOutputArchive& archive, const Program& program) {
  ProgramWriter(archive).write(program);
}

void load(cereal::BinaryInputArchive& archive, Program& program) {
  program = ProgramReader(archive).take<Program>();
}

}  // namespace dojo

#include "backend/emit/values.h"

#include <cmath>
#include <optional>
#include <utility>

#include "core/target/units.h"

namespace dojo::emit {
namespace {

using code::Primitive;
using code::Value;
using code::ValueType;

/// Clang refuses parentheses that nest 256 deep.
constexpr int kDeepestNesting = 64;

/// How C writes an operation. Where `symbol` is empty or will not do, it calls `helper`.
struct Spelling {
  std::string_view helper;
  std::string_view symbol;
};

Spelling spelling_of(Op op) {
  switch (op) {
    case Op::Add: return {"add", "+"};
    case Op::Sub: return {"sub", "-"};
    case Op::Mul: return {"mul", "*"};
    case Op::Div: return {"div", "/"};
    case Op::Neg: return {"neg", "-"};
    case Op::FloorDiv: return {"floor_div"};
    case Op::Mod: return {"mod"};
    case Op::Pow: return {"pow"};
    case Op::BitAnd: return {"bit_and", "&"};
    case Op::BitOr: return {"bit_or", "|"};
    case Op::BitXor: return {"bit_xor", "^"};
    case Op::BitNot: return {"bit_not", "~"};
    case Op::ShiftLeft: return {"shift_left"};
    case Op::ShiftRight: return {"shift_right"};
    case Op::Less: return {"less", "<"};
    case Op::LessEqual: return {"less_equal", "<="};
    case Op::Greater: return {"greater", ">"};
    case Op::GreaterEqual: return {"greater_equal", ">="};
    case Op::Equal: return {"equal", "=="};
    case Op::NotEqual: return {"not_equal", "!="};
    case Op::Select: return {"select"};
    case Op::IsNan: return {"is_nan"};
    default: return {op_name(op)};
  }
}

std::string_view helper_for(Primitive primitive) {
  switch (primitive) {
    case Primitive::Splat: return "splat";
    case Primitive::Iota: return "iota";
    case Primitive::FirstLanes: return "first_lanes";
    case Primitive::AnyLane: return "any";
    case Primitive::Lane: return "lane";
    case Primitive::Shuffle: return "shuffle";
    case Primitive::Fma: return "fma";
    case Primitive::ReduceSum: return "reduce_sum";
    case Primitive::ReduceProduct: return "reduce_product";
    case Primitive::ReduceMax: return "reduce_max";
    case Primitive::ReduceMin: return "reduce_min";
    case Primitive::Load: return "load";
    case Primitive::LoadStrided: return "load_strided";
    case Primitive::Gather: return "gather";
    case Primitive::Store: return "store";
    case Primitive::StoreStrided: return "store_strided";
    case Primitive::Scatter: return "scatter";
    case Primitive::Stream: return "stream";
    case Primitive::Fence: return "fence";
    case Primitive::StoreTerms: return "store_terms";
    case Primitive::TileStart: return "tile_start";
    case Primitive::TileResume: return "tile_resume";
    case Primitive::TileProduct: return "tile";
    case Primitive::TileFinish: return "tile_finish";
    case Primitive::TileRelease: return "tile_release";
    case Primitive::Prefetch: return "prefetch";
    case Primitive::ToAlignment: return "to_alignment";
    case Primitive::LoadTerms: return "load_terms";
    case Primitive::LoadNibbles: return "load_nibble_terms";
    case Primitive::UnitInHalves:
    case Primitive::Unit: return "unit";
    case Primitive::JoinHalves: return "join_halves";
    case Primitive::LoadFour: return "DOJO_LOAD4";
    case Primitive::StoreFour: return "DOJO_STORE4";
    case Primitive::Barrier: return "DOJO_BARRIER";
    case Primitive::TeamSum: return "team_sum";
    case Primitive::TeamProduct: return "team_product";
    case Primitive::TeamMax: return "team_max";
    case Primitive::TeamMin: return "team_min";
  }
  internal_error("unknown primitive");
}

/// The number in every lane, if it is known.
std::optional<Constant> constant_of(const Value& value) {
  if (const auto* constant = std::get_if<Constant>(&value->value)) return *constant;
  if (const auto* index = std::get_if<Index>(&value->value); index && index->terms().empty()) {
    return Constant{.integer = index->constant_term()};
  }
  const auto* splat = std::get_if<code::Call>(&value->value);
  if (splat == nullptr || splat->primitive != Primitive::Splat) return std::nullopt;
  return constant_of(splat->operands[0]);
}

bool is_known_number(const Value& value) {
  const std::optional<Constant> constant = constant_of(value);
  return constant && !std::isnan(constant->real);
}

/// The helper that does a strided access with loads or stores of whole vectors, if one does.
std::optional<std::string_view> helper_for_stride(const code::Call& access, bool is_masked) {
  const std::int64_t stride = constant_of(access.operands[1]).value_or(Constant{}).integer;
  if (access.primitive == Primitive::StoreStrided) {
    if (stride == 1) return "store";
    if (stride == -1 && !is_masked) return "store_reversed";
    return std::nullopt;
  }
  if (stride == 1) return "load";
  if (stride == -1) return "load_reversed";
  if (stride == 2) return "load_every2";
  if (stride == 3 && !is_masked) return "load_every3";
  if (stride == 4 && !is_masked) return "load_every4";
  return std::nullopt;
}

bool is_coded(Type type) { return type == Type::Bool || type == Type::F16 || type == Type::BF16; }

class ValuePrinter {
 public:
  ValuePrinter(Unit& unit, Overflow overflow) : unit_(unit), overflow_(overflow) {}

  /// A value that is not always evaluated with the expression around it.
  Expression print_alone(const Value& value) {
    ValuePrinter printer(unit_, overflow_);
    const Expression result = printer.print(value);
    if (printer.parts_.empty()) return result;
    return {fmt::format("({{ {}{}; }})", printer.parts_, result.text)};
  }

 private:
  Expression print(const Value& value) {
    if (depth_ == kDeepestNesting) return print_as_part(value);
    ++depth_;
    const Expression result = print_node(value);
    --depth_;
    return result;
  }

  Expression print_as_part(const Value& value) {
    if (std::holds_alternative<code::Address>(value->value)) return print_node(value);
    const int depth = std::exchange(depth_, 0);
    const std::string text = print(value).text;
    depth_ = depth;
    const std::string name = unit_.identifiers.fresh("part");
    parts_ += fmt::format("const {} {} = {}; ", unit_.helpers.type(value->type), name, text);
    return {name};
  }

  Expression print_node(const Value& value) {
    return std::visit([&](const auto& node) { return this->print(node, value->type); },
                      value->value);
  }

  Expression print(const Constant& constant, ValueType type) {
    const Expression scalar = literal(constant, type.element);
    return type.lanes == 1 ? scalar : helper("splat", {type}, {scalar});
  }

  Expression print(const Index& index, ValueType /*type*/) {
    return print_index(index, unit_, overflow_);
  }

  Expression print(const code::Variable& variable, ValueType /*type*/) {
    return {unit_.scope.use(variable.name).identifier};
  }

  /// An address that may lie outside its array.
  Expression print(const code::Address& address, ValueType /*type*/) {
    const Expression array{unit_.scope.use(address.buffer).identifier};
    if (unit_.is_device && address.offset != 0) return prefix("&", element(address));
    const Index offset = is_nibble(address.stored) ? floor_div(address.offset, 2) : address.offset;
    return offset == 0 ? array : call("DOJO_AT", {array, print_index(offset, unit_)});
  }

  Expression print(const code::Convert& convert, ValueType type) {
    const Type from = convert.operand->type.element;
    const Expression operand = print(convert.operand);
    if (from == convert.to) return operand;
    const bool is_c_cast = convert.to == type.element && convert.to != Type::Bool &&
                           (is_float(convert.to) || !is_float(from));
    if (type.lanes == 1 && is_c_cast) return prefix("(" + unit_.helpers.type(type) + ")", operand);
    return helper("convert", {{convert.to, type.lanes}, convert.operand->type}, {operand});
  }

  Expression print(const code::Compute& compute, ValueType /*type*/) {
    const Op op = compute.op;
    const ValueType type = compute.operands.back()->type;
    if (const auto cheaper = with_constant_operand(compute, type)) return *cheaper;
    const bool is_scalar = type.lanes == 1;
    std::vector<Expression> operands;
    for (const Value& operand : compute.operands) {
      const bool is_lazy = is_scalar && guard_of_operand(op, operands.size()).has_value();
      operands.push_back(is_lazy ? print_alone(operand) : print(operand));
    }
    if (op == Op::And) return infix(operands[0], is_scalar ? "&&" : "&", operands[1]);
    if (op == Op::Or) return infix(operands[0], is_scalar ? "||" : "|", operands[1]);
    if (op == Op::Not) return prefix(is_scalar ? "!" : "~", operands[0]);
    if (op == Op::Select && is_scalar) return conditional(operands[0], operands[1], operands[2]);
    const Spelling spelling = spelling_of(op);
    if (!is_scalar && unit_.calls_functions && is_transcendental(op)) {
      return helper(fmt::format("call_{}", spelling.helper), {type}, operands);
    }
    if (spelling.symbol.empty() || !symbol_serves(op, type)) {
      return helper(spelling.helper, {type}, operands);
    }
    if (operands.size() == 1) return prefix(spelling.symbol, operands[0]);
    return infix(operands[0], spelling.symbol, operands[1]);
  }

  bool symbol_serves(Op op, ValueType type) const {
    if (is_comparison(op)) return type.lanes == 1;
    if (Shape(type).is_wide(unit_.target)) return false;
    const bool is_cuda = unit_.is_device && unit_.target.is(Architecture::Cuda);
    if (is_cuda && op == Op::Mul && is_float(type.element)) return false;
    const bool may_overflow = op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Neg;
    return !may_overflow || is_float(type.element) || type.element == Type::U32;
  }

  std::optional<Expression> with_constant_operand(const code::Compute& compute, ValueType type) {
    const Value& left = compute.operands.front();
    const Value& right = compute.operands.back();
    if (is_float(type.element) && (compute.op == Op::Max || compute.op == Op::Min)) {
      const std::string_view name = compute.op == Op::Max ? "larger" : "smaller";
      if (is_known_number(right)) return helper(name, {type}, {print(left), print(right)});
      if (is_known_number(left)) return helper(name, {type}, {print(right), print(left)});
    }
    if (is_integer(type.element) && (compute.op == Op::FloorDiv || compute.op == Op::Mod)) {
      const Constant divisor = constant_of(right).value_or(Constant{});
      if (divisor.integer <= 0) return std::nullopt;
      return helper(compute.op == Op::Mod ? "remainder" : "quotient", {type},
                    {print(left), literal(divisor, type.element)});
    }
    return std::nullopt;
  }

  Expression print(const code::Call& node, ValueType type) {
    const std::string_view name = helper_for(node.primitive);
    switch (node.primitive) {
      case Primitive::Splat:
      case Primitive::Iota:
      case Primitive::FirstLanes: return helper(name, {type}, print_all(node.operands));
      case Primitive::Shuffle: return shuffle(node, type);
      case Primitive::Load: return access(node, type.lanes, 1);
      case Primitive::LoadStrided:
      case Primitive::Gather: return access(node, type.lanes, 2);
      case Primitive::Store:
      case Primitive::Stream: return access(node, node.operands[1]->type.lanes, 2);
      case Primitive::StoreStrided:
      case Primitive::Scatter: return access(node, node.operands[2]->type.lanes, 3);
      case Primitive::LoadTerms:
        return helper(fmt::format("{}{}{}", name, node.constants[0],
                                  node.operands.size() > 1 ? "_masked" : ""),
                      {{address_of(node).stored, type.lanes}}, print_all(node.operands));
      case Primitive::StoreTerms:
        return helper(fmt::format("{}{}", name, node.operands.size() - 1),
                      {{address_of(node).stored, node.operands[1]->type.lanes}},
                      print_all(node.operands));
      case Primitive::LoadNibbles:
        return helper(fmt::format("{}_{}{}", name, node.constants[0] == 0 ? "low" : "high",
                                  node.operands.size() > 1 ? "_masked" : ""),
                      {{Type::U8, type.lanes}}, print_all(node.operands));
      case Primitive::UnitInHalves:
      case Primitive::Unit:
        return helper(fmt::format("{}_{}{}", name, unit_table()[node.constants[0]].name,
                                  node.operands.size() < 3 ? "_first" : ""),
                      {type}, print_all(node.operands));
      case Primitive::JoinHalves: return helper(name, {type}, print_all(node.operands));
      case Primitive::TileStart:
      case Primitive::TileResume:
      case Primitive::TileProduct:
      case Primitive::TileFinish: return on_tiles(node);
      case Primitive::TileRelease:
      case Primitive::Fence: return helper(name, {}, {});
      case Primitive::Barrier: return call(name, {});
      case Primitive::LoadFour:
      case Primitive::StoreFour:
        return call(std::string(name) + (node.constants[0] == 0 ? "" : "_ALIGNED"),
                    print_all(node.operands));
      case Primitive::Lane:
        if (unit_.is_device) return lane_of_four(node);
        return helper(name, {node.operands[0]->type}, print_all(node.operands));
      case Primitive::Prefetch: return call("__builtin_prefetch", print_all(node.operands));
      case Primitive::ToAlignment:
        return helper(name, {address_of(node).stored},
                      {print(node.operands[0]), literal(node.constants[0])});
      default: return helper(name, {node.operands[0]->type}, print_all(node.operands));
    }
  }

  Expression on_tiles(const code::Call& node) {
    const MatrixUnit& unit = unit_table()[node.constants[0]];
    const int lanes = unit_.target.vector_bytes / byte_size(unit.sum);
    const std::string_view name = helper_for(node.primitive);
    if (node.primitive != Primitive::TileProduct)
      return helper(name, {{unit.sum, lanes}}, print_all(node.operands));
    return helper(fmt::format("{}_{}", name, unit.name),
                  {{unit.first, lanes}, {unit.second, lanes}}, print_all(node.operands));
  }

  /// A load or store, whose mask, if any, follows the first `required` operands.
  Expression access(const code::Call& node, int lanes, std::size_t required) {
    const code::Address& address = address_of(node);
    const Primitive primitive = node.primitive;
    const bool is_masked = node.operands.size() > required;
    const bool is_indexed = primitive == Primitive::Gather || primitive == Primitive::Scatter;
    if (is_nibble(address.stored)) return nibble_access(node, lanes, is_masked);
    std::vector<Expression> operands = print_all(node.operands);
    if (!is_masked && !is_indexed) {
      const Expression place = element(address);
      if (unit_.is_device || (lanes == 1 && !is_coded(address.stored)))
        return scalar_access(node, place, operands);
      operands[0] = prefix("&", place);
    }
    std::string name(helper_for(primitive));
    if (primitive == Primitive::LoadStrided || primitive == Primitive::StoreStrided) {
      if (const auto special = helper_for_stride(node, is_masked)) {
        name = *special;
        operands.erase(operands.begin() + 1);
      }
    }
    std::vector<Shape> shapes{{address.stored, lanes}};
    if (is_indexed) shapes.emplace_back(node.operands[1]->type);
    return helper(is_masked ? name + "_masked" : name, shapes, operands);
  }

  /// No pointer can name half of a byte, so helpers/nibbles.c takes the array and a position.
  Expression nibble_access(const code::Call& node, int lanes, bool is_masked) {
    const code::Address& address = address_of(node);
    const Primitive primitive = node.primitive;
    const bool is_indexed = primitive == Primitive::Gather || primitive == Primitive::Scatter;
    const bool is_run = primitive == Primitive::Load || primitive == Primitive::Store ||
                        primitive == Primitive::Stream;
    const bool loads = primitive == Primitive::Load || primitive == Primitive::LoadStrided ||
                       primitive == Primitive::Gather;
    std::vector<Expression> operands = print_all({node.operands.begin() + 1, node.operands.end()});
    if (is_masked) {
      operands.back() = helper("lane_bits", {node.operands.back()->type}, {operands.back()});
    } else {
      operands.push_back(literal((1 << lanes) - 1));
    }
    if (is_run) operands.insert(operands.begin(), literal(1));
    operands.insert(operands.begin(), {Expression{unit_.scope.use(address.buffer).identifier},
                                       print_index(address.offset, unit_)});
    std::vector<Shape> shapes{{address.stored, lanes}};
    if (is_indexed) shapes.emplace_back(node.operands[1]->type);
    const char* const verb =
        is_indexed ? (loads ? "gather" : "scatter") : (loads ? "load" : "store");
    return helper(fmt::format("{}_nibbles", verb), shapes, operands);
  }

  Expression scalar_access(const code::Call& node, const Expression& place,
                           const std::vector<Expression>& operands) {
    const Type stored = address_of(node).stored;
    if (node.primitive == Primitive::Load)
      return is_coded(stored) ? helper("decode", {stored}, {place}) : place;
    Expression value = operands.back();
    if (is_coded(stored)) {
      value = helper("encode", {stored}, {value});
    } else if (stored != compute_type(stored)) {
      value = prefix("(" + unit_.helpers.type(stored) + ")", value);
    }
    return {place.text + " = " + value.text, Precedence::Other};
  }

  Expression lane_of_four(const code::Call& node) {
    constexpr std::string_view kMembers = "xyzw";
    return {fmt::format("{}.{}", print(node.operands[0]).text,
                        kMembers.at(constant_of(node.operands[1])->integer))};
  }

  Expression shuffle(const code::Call& node, ValueType type) {
    std::vector<Expression> arguments = print_all(node.operands);
    const bool is_wide = Shape(type).is_wide(unit_.target);
    for (const int lane : node.constants) {
      arguments.push_back(literal(lane));
    }
    return is_wide ? helper("shuffle", {type}, arguments) : call("DOJO_SHUFFLE", arguments);
  }

  static const code::Address& address_of(const code::Call& node) {
    return std::get<code::Address>(node.operands[0]->value);
  }

  Expression element(const code::Address& address) {
    return {fmt::format("{}[{}]", unit_.scope.use(address.buffer).identifier,
                        print_index(address.offset, unit_).text)};
  }

  std::vector<Expression> print_all(const std::vector<Value>& values) {
    std::vector<Expression> printed;
    printed.reserve(values.size());
    for (const Value& value : values) {
      printed.push_back(print(value));
    }
    return printed;
  }

  Expression helper(std::string_view operation, std::vector<Shape> shapes,
                    const std::vector<Expression>& arguments) {
    return call(unit_.helpers.function(operation, std::move(shapes)), arguments);
  }

  Unit& unit_;
  Overflow overflow_;
  int depth_ = 0;
  /// Declarations of the parts that nest too deeply to be written in place.
  std::string parts_;
};

}  // namespace

Expression print_value(const Value& value, Unit& unit, Overflow overflow) {
  return ValuePrinter(unit, overflow).print_alone(value);
}

}  // namespace dojo::emit

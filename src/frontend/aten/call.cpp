#include "frontend/aten/call.h"

#include <charconv>

namespace dojo::aten {
namespace {

Type type_in(const Json& name) {
  const std::optional<Type> type = type_named(name.get<std::string>());
  if (!type) fail("Dojo has no type {}", name.get<std::string>());
  return *type;
}

Index size_in(const Json& size) {
  if (size.is_number_integer()) return size.get<std::int64_t>();
  if (size.is_string()) return Index::variable(size.get<std::string>());
  using Join = Index (*)(const Index&, const Index&);
  static const std::map<std::string, Join> kJoins{
      {"add", [](const Index& a, const Index& b) { return a + b; }},
      {"mul", [](const Index& a, const Index& b) { return a * b; }},
      {"div", floor_div},
      {"mod", floor_mod},
      {"min", min},
      {"max", max}};
  const Join join = kJoins.at(size.at(0).get<std::string>());
  Index total = size_in(size.at(1));
  for (std::size_t operand = 2; operand < size.size(); ++operand) {
    total = join(total, size_in(size[operand]));
  }
  return total;
}

double real_in(const Json& value) {
  const auto text = value.at("real").get<std::string>();
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A number that PyTorch computes comes as a tensor.
Expr number_in(const Json& value, const Tensors& tensors) {
  if (value.is_boolean()) return truth(value.get<bool>());
  if (value.is_number_integer()) return integer_constant(value.get<std::int64_t>(), Type::I64);
  if (value.contains("real")) return real_constant(real_in(value), Type::F64);
  if (value.contains("size")) return index_value(size_in(value["size"]));
  if (!value.contains("tensor")) fail("it has {} where a number is needed", json_text(value));
  const Buffer& scalar = tensors.at(value["tensor"].get<std::string>());
  if (product_of(scalar.shape) != 1) fail("it has a tensor where a number is needed");
  return read(scalar, Indices(scalar.shape.size(), 0));
}

Index index_in(const Json& value, const Tensors& tensors) {
  const Expr number = number_in(value, tensors);
  if (is_float(number.type())) fail("it has a float where a whole number is needed");
  return to_index(cast(Type::I64, number));
}

std::int64_t fixed(const Index& index, const std::string& name) {
  if (!index.as_constant()) fail("its {} is not fixed", name);
  return *index.as_constant();
}

}  // namespace

Buffer declared_tensor(const Json& description) {
  Buffer tensor{description.at("name").get<std::string>(), type_in(description.at("type"))};
  for (const Json& extent : description.at("shape")) {
    tensor.shape.push_back(size_in(extent));
  }
  return tensor;
}

Call::Call(Graph& graph, const Json& node, Tensors& tensors)
    : graph(graph),
      node_(node),
      tensors_(tensors),
      consulted_{"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"} {
  for (const Json& result : node.at("results")) {
    results_.push_back(result.is_null() ? std::nullopt : std::optional(declared_tensor(result)));
  }
}

const Json& Call::argument(const std::string& name) {
  if (!has(name)) fail("this form of it has no {}", name);
  return node_.at("arguments").at(name);
}

bool Call::has(const std::string& name) {
  const Json& arguments = node_.at("arguments");
  consulted_.insert(name);
  return arguments.contains(name) && !arguments[name].is_null();
}

bool Call::is_tensor(const std::string& name) {
  return has(name) && argument(name).contains("tensor");
}

std::string Call::name_at(std::size_t position) const {
  const Json& arguments = node_.at("arguments");
  if (position >= arguments.size()) fail("this form of it has too few arguments");
  return std::next(arguments.begin(), static_cast<std::ptrdiff_t>(position)).key();
}

const Buffer& Call::tensor(const std::string& name) {
  if (!is_tensor(name)) fail("its {} is no tensor", name);
  return tensors_.at(argument(name)["tensor"].get<std::string>());
}

Buffer Call::at_least_vector(const std::string& name) {
  return tensor(name).shape.empty() ? graph.reshape(tensor(name), {1}) : tensor(name);
}

std::vector<std::optional<Buffer>> Call::tensors(const std::string& name) {
  std::vector<std::optional<Buffer>> found;
  for (const Json& each : argument(name)) {
    found.emplace_back();
    if (!each.is_null()) found.back() = tensors_.at(each.at("tensor").get<std::string>());
  }
  return found;
}

Expr Call::element(const std::string& name, Type type, const Indices& at) {
  const bool is_whole = is_tensor(name) && product_of(tensor(name).shape) != 1;
  const Expr value =
      is_whole ? read_broadcast(tensor(name), at) : number_in(argument(name), tensors_);
  const bool is_exact = is_tensor(name) && tensor(name).type == type;
  return cast(is_float(type) || is_exact ? compute_type(type) : type, value);
}

Index Call::size(const std::string& name) { return index_in(argument(name), tensors_); }

Indices Call::sizes(const std::string& name) {
  if (!argument(name).is_array()) return {size(name)};
  Indices found;
  for (const Json& each : argument(name)) {
    found.push_back(index_in(each, tensors_));
  }
  return found;
}

std::int64_t Call::integer(const std::string& name) { return fixed(size(name), name); }

Numbers Call::integers(const std::string& name) {
  Numbers found;
  for (const Index& each : sizes(name)) {
    found.push_back(fixed(each, name));
  }
  return found;
}

Numbers Call::integers(const std::string& name, std::size_t count) {
  const Numbers given = integers(name);
  if (given.size() != 1 && given.size() != count) fail("its {} must have {} entries", name, count);
  return given.size() == 1 ? Numbers(count, given.front()) : given;
}

std::optional<double> Call::known_number(const std::string& name) {
  if (!has(name) || is_tensor(name)) return std::nullopt;
  const Expr value = element(name, Type::F64);
  return value.as<Constant>() ? std::optional(value.as<Constant>()->real) : std::nullopt;
}

double Call::real(const std::string& name) {
  const std::optional<double> known = known_number(name);
  if (!known) fail("its {} is not fixed", name);
  return *known;
}

bool Call::flag(const std::string& name) { return has(name) && integer(name) != 0; }

std::string Call::text(const std::string& name) {
  return has(name) ? argument(name).get<std::string>() : "";
}

Type Call::promoted_type() const { return type_in(node_.at("promoted")); }

void Call::give(const Buffer& tensor, std::size_t result) {
  if (!wants(result)) return;
  const Buffer typed = converted(graph, tensor, type(result));
  tensors_[results_[result]->name] =
      typed.shape == shape(result) ? typed : graph.reshape(typed, shape(result));
  given_.insert(result);
}

void Call::give(const ElementRule& rule, std::size_t result) {
  if (!wants(result)) return;
  tensors_[results_[result]->name] = graph.define(type(result), shape(result), rule);
  given_.insert(result);
}

void Call::finish() const {
  for (const Json& name : node_.at("unusual")) {
    if (!consulted_.contains(name.get<std::string>()))
      fail("its argument {} is not understood", name.get<std::string>());
  }
  for (std::size_t result = 0; result < results_.size(); ++result) {
    if (wants(result) && !given_.contains(result)) fail("its result {} is not computed", result);
  }
}

}  // namespace dojo::aten

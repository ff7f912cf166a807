#include "binding/operator.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "support/hash.h"

namespace dojo::python {
namespace {

/// Whole numbers, or PyTorch's symbols for them.
using Extents = std::vector<nb::object>;
using SizeValues = std::map<std::string, nb::object>;

nb::object python_value(const Index& index, const SizeValues& sizes);

nb::object python_value(const Atom& atom, const SizeValues& sizes) {
  if (atom->kind == AtomKind::Variable) {
    if (!sizes.contains(atom->name)) fail("no shape tells the size {}; pass it", atom->name);
    return sizes.at(atom->name);
  }
  const std::map<AtomKind, std::pair<const char*, const char*>> joins{
      {AtomKind::Quotient, {"operator", "floordiv"}},
      {AtomKind::Remainder, {"operator", "mod"}},
      {AtomKind::Min, {"torch", "sym_min"}},
      {AtomKind::Max, {"torch", "sym_max"}}};
  const auto [module, name] = joins.at(atom->kind);
  const nb::object join = nb::module_::import_(module).attr(name);
  nb::object total = python_value(atom->operands.front(), sizes);
  for (std::size_t operand = 1; operand < atom->operands.size(); ++operand) {
    total = join(total, python_value(atom->operands[operand], sizes));
  }
  return total;
}

nb::object python_value(const Index& index, const SizeValues& sizes) {
  nb::object total = nb::int_(index.constant_term());
  for (const Term& term : index.terms()) {
    nb::object product = nb::int_(term.coefficient);
    for (const Atom& factor : term.factors) {
      product = product * python_value(factor, sizes);
    }
    total = total + product;
  }
  return total;
}

/// If the dimension is linear in its only unknown size, that becomes known.
void solve_dimension(const Index& dimension, const nb::object& extent, SizeValues& sizes) {
  Names unknown = variables_of(dimension);
  std::erase_if(unknown, [&](const std::string& name) { return sizes.contains(name); });
  if (unknown.size() != 1) return;
  const std::string& name = *unknown.begin();
  if (const std::optional<Index> stride = stride_of(dimension, name)) {
    const nb::object rest = python_value(substitute(dimension, {{name, 0}}), sizes);
    sizes[name] = (extent - rest).floor_div(python_value(*stride, sizes));
  }
}

/// The call itself finds out whether the shapes agree.
std::vector<Extents> result_shapes(const PythonKernel& kernel,
                                   const std::map<std::string, Extents>& shapes, SizeValues sizes) {
  const Program& program = kernel.callable().built().program;
  std::size_t known = 0;
  do {
    known = sizes.size();
    for (const Parameter& parameter : program.parameters) {
      const Buffer& array = parameter.buffer;
      const auto given = shapes.find(array.name);
      if (given == shapes.end()) continue;
      if (given->second.size() != array.shape.size()) {
        fail("{} must have {} dimensions, and has {}", array.name, array.shape.size(),
             given->second.size());
      }
      for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
        solve_dimension(array.shape[axis], given->second[axis], sizes);
      }
    }
  } while (sizes.size() > known);

  std::vector<Extents> results;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Result) continue;
    Extents& shape = results.emplace_back();
    for (const Index& dimension : parameter.buffer.shape) {
      shape.push_back(python_value(dimension, sizes));
    }
  }
  return results;
}

/// The name, role and type of each.
auto parameters_of(const PythonKernel& kernel) {
  const std::map<Role, std::string> roles{{Role::Input, "input"},
                                          {Role::InOut, "inout"},
                                          {Role::Result, "result"},
                                          {Role::Size, "size"}};
  std::vector<std::tuple<std::string, std::string, std::string>> parameters;
  for (const Parameter& parameter : kernel.callable().built().program.parameters) {
    parameters.emplace_back(parameter.buffer.name, roles.at(parameter.role),
                            type_name(parameter.buffer.type));
  }
  return parameters;
}

/// PyTorch's caches and saved programs know an operator by its name, so that stands for the code.
std::string operator_name(const PythonKernel& kernel) {
  const Build& built = kernel.callable().built();
  const std::string weights = built.model ? content_hash(built.model->weights.view()) : "";
  const std::string digest = content_hash(content_hash(built.artifacts.binary) + weights);
  return fmt::format("{}_{:.12}", built.exports, digest);
}

PyObject* call_directly(PyObject* kernel, PyObject* positional, PyObject* keywords) {
  static PyObject* const kName = PyUnicode_InternFromString("_call");
  const nb::object method = nb::steal(PyObject_GetAttr(kernel, kName));
  return method.is_valid() ? PyObject_Call(method.ptr(), positional, keywords) : nullptr;
}

PyObject* name_of_kernel(PyObject* kernel, void* /*closure*/) {
  return PyUnicode_FromString(
      nb::inst_ptr<PythonKernel>(kernel)->callable().built().exports.c_str());
}

PyObject* traceable_of(PyObject* kernel, void* /*closure*/) {
  const nb::object module = nb::steal(PyImport_ImportModule("tensordojo._torch.calls"));
  return module.is_valid() ? PyObject_CallMethod(module.ptr(), "traceable", "O", kernel) : nullptr;
}

/// Dynamo reads a class's `__call__`, and only if that is written in Python. Python itself uses the
/// faster slot, which setting the attribute in the usual way would replace.
void show_to_dynamo(nb::handle function) {
  auto* const type = reinterpret_cast<PyTypeObject*>(nb::type<PythonKernel>().ptr());
  nb::borrow<nb::dict>(type->tp_dict)["__call__"] = function;
  PyType_Modified(type);
}

}  // namespace

nb::type_slots operator_slots() {
  // Dynamo evaluates an attribute of this kind, where it would trace a property.
  static std::array<PyGetSetDef, 3> attributes{{{.name = "_traceable", .get = traceable_of},
                                                {.name = "__name__", .get = name_of_kernel},
                                                {}}};
  static const std::array<PyType_Slot, 3> kSlots{
      {{Py_tp_call, reinterpret_cast<void*>(call_directly)},
       {Py_tp_getset, attributes.data()},
       {}}};
  return {kSlots.data()};
}

void define_operator(nb::class_<PythonKernel>& kernel) {
  kernel.def("_call", &PythonKernel::call)
      .def("_run", &PythonKernel::run)
      .def("_result_shapes", result_shapes)
      .def_static("_show_to_dynamo", show_to_dynamo)
      .def_prop_ro("_operator_name", operator_name)
      .def_prop_ro("_parameters", parameters_of)
      .def_prop_ro("_has_source", [](const PythonKernel& own) { return own.options().has_value(); })
      .def_prop_ro("_sizes",
                   [](const PythonKernel& own) { return own.callable().built().program.sizes; });
}

}  // namespace dojo::python

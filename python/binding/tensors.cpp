#include "binding/tensors.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace dojo::python {
namespace {

nb::object interned(const char* text) { return nb::steal(PyUnicode_InternFromString(text)); }

/// What a call needs of PyTorch, looked up once.
struct Torch {
  explicit Torch(nb::handle torch)
      : tensor_class(torch.attr("Tensor")),
        from_numpy(torch.attr("from_numpy")),
        is_grad_enabled(torch.attr("is_grad_enabled")),
        increment_version(
            nb::getattr(torch.attr("autograd").attr("graph"), "increment_version", nb::none())),
        bfloat16(torch.attr("bfloat16")),
        forward_ad(torch.attr("autograd").attr("forward_ad")) {
    for (const char* name :
         {"_are_functorch_transforms_active", "_len_torch_dispatch_stack", "_is_tracing"}) {
      if (nb::hasattr(torch.attr("_C"), name)) watchers.push_back(torch.attr("_C").attr(name));
    }
    for (const auto& [name, type] :
         std::initializer_list<std::pair<const char*, Type>>{{"float32", Type::F32},
                                                             {"float64", Type::F64},
                                                             {"complex64", Type::C64},
                                                             {"complex128", Type::C128},
                                                             {"float16", Type::F16},
                                                             {"bfloat16", Type::BF16},
                                                             {"int64", Type::I64},
                                                             {"int32", Type::I32},
                                                             {"uint32", Type::U32},
                                                             {"int16", Type::I16},
                                                             {"uint16", Type::U16},
                                                             {"int8", Type::I8},
                                                             {"uint8", Type::U8},
                                                             {"bool", Type::Bool}}) {
      if (nb::hasattr(torch, name)) dtypes.emplace_back(torch.attr(name), type);
    }
  }

  nb::object tensor_class;
  nb::object from_numpy;
  nb::object is_grad_enabled;
  nb::object increment_version;
  nb::object bfloat16;
  nb::object forward_ad;
  /// Each tells whether some transformation is under way.
  std::vector<nb::object> watchers;
  std::vector<std::pair<nb::object, Type>> dtypes;

  nb::object current_level = interned("_current_level");
  nb::object data_ptr = interned("data_ptr");
  nb::object dtype = interned("dtype");
  nb::object is_conj = interned("is_conj");
  nb::object is_contiguous = interned("is_contiguous");
  nb::object is_cpu = interned("is_cpu");
  nb::object is_neg = interned("is_neg");
  nb::object requires_grad = interned("requires_grad");
  nb::object shape = interned("shape");
};

/// Null unless the program has imported PyTorch. The GIL guards it, and it is never freed, since
/// the interpreter is gone by the time that statics are.
const Torch* loaded_torch() {
  static const Torch* torch = nullptr;
  if (torch != nullptr) return torch;
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
  if (module.is_valid() && nb::hasattr(module, "autograd")) torch = new Torch(module);
  return torch;
}

bool is_true(const nb::object& value) { return value.ptr() == Py_True; }

std::vector<std::int64_t> integers_of(const nb::object& sequence, std::int64_t scale = 1) {
  const auto tuple = nb::borrow<nb::tuple>(sequence);
  std::vector<std::int64_t> values;
  values.reserve(tuple.size());
  for (const nb::handle value : tuple) {
    values.push_back(nb::cast<std::int64_t>(value) * scale);
  }
  return values;
}

Operand describe(const Torch& torch, nb::handle tensor) {
  Operand operand{.owner = nb::borrow(tensor), .is_tensor = true};
  const nb::object dtype = tensor.attr(torch.dtype);
  for (const auto& [candidate, type] : torch.dtypes) {
    if (candidate.is(dtype)) operand.type = type;
  }
  if (!operand.type) return operand;
  const nb::object address = tensor.attr(torch.data_ptr)();
  operand.data = static_cast<std::byte*>(PyLong_AsVoidPtr(address.ptr()));
  operand.shape = integers_of(tensor.attr(torch.shape));
  if (!is_true(tensor.attr(torch.is_contiguous)())) {
    operand.strides = integers_of(tensor.attr("stride")(), byte_size(*operand.type));
  }
  return operand;
}

bool is_tensor(const Torch* torch, nb::handle object) {
  if (torch == nullptr) return false;
  auto* const tensor_class = reinterpret_cast<PyTypeObject*>(torch->tensor_class.ptr());
  return PyObject_TypeCheck(object.ptr(), tensor_class) != 0;
}

}  // namespace

bool is_watched_tensor(nb::handle object) {
  const Torch* const torch = loaded_torch();
  if (!is_tensor(torch, object)) return false;
  const auto is_active = [](const nb::object& watcher) { return bool(nb::bool_(watcher())); };
  return nb::cast<int>(torch->forward_ad.attr(torch->current_level)) >= 0 ||
         std::ranges::any_of(torch->watchers, is_active);
}

std::optional<Operand> read_tensor(nb::handle object, const std::string& name, bool takes_cuda) {
  const Torch* const torch = loaded_torch();
  if (!is_tensor(torch, object)) return std::nullopt;

  const bool is_on_device = !is_true(object.attr(torch->is_cpu));
  if (is_on_device && !(takes_cuda && is_true(object.attr("is_cuda")))) {
    fail("{} is on the device {}; move it to the CPU{}", name, attribute_text(object, "device"),
         is_true(object.attr("is_cuda")) ? ", or compile for the target cuda" : "");
  }
  if (is_true(object.attr(torch->requires_grad)) && is_true(torch->is_grad_enabled())) {
    throw NeedsPyTorch(
        fmt::format("{0} requires a gradient, which a library without its source would lose; pass "
                    "{0}.detach(), or call it under torch.no_grad()",
                    name));
  }
  if (is_true(object.attr(torch->is_neg)())) {
    fail("{0} is a negated view; pass {0}.resolve_neg()", name);
  }
  if (is_true(object.attr(torch->is_conj)())) {
    fail("{0} is a conjugated view; pass {0}.resolve_conj()", name);
  }
  try {
    Operand operand = describe(*torch, object);
    operand.is_on_device = is_on_device;
    const bool is_empty = std::ranges::count(operand.shape, 0) > 0;
    if (!operand.type || operand.data != nullptr || is_empty) return operand;
  } catch (const nb::python_error& error) {
    // PyTorch's way of saying that a sparse or nested tensor has no address or shape.
    if (!error.matches(PyExc_RuntimeError)) throw;
  }
  fail("{} is not an ordinary dense tensor", name);
}

nb::object to_tensor(const Operand& array) {
  const Torch* const torch = loaded_torch();
  if (torch == nullptr) fail("NumPy has no bf16, so a bf16 result needs PyTorch; import torch");
  nb::object tensor = torch->from_numpy(array.owner);
  return array.type == Type::BF16 ? tensor.attr("view")(torch->bfloat16) : tensor;
}

Operand allocate_beside(const Operand& tensor, Type type, std::span<const std::int64_t> shape) {
  const Torch& torch = *loaded_torch();
  const auto dtype = std::ranges::find(torch.dtypes, type, &std::pair<nb::object, Type>::second);
  if (dtype == torch.dtypes.end()) fail("this PyTorch has no {}", type_name(type));
  nb::list lengths;
  for (const std::int64_t length : shape) {
    lengths.append(length);
  }
  Operand operand =
      describe(torch, tensor.owner.attr("new_empty")(lengths, nb::arg("dtype") = dtype->first));
  operand.is_on_device = true;
  return operand;
}

CudaScope::CudaScope(const Operand& tensor) {
  const nb::object cuda = nb::module_::import_("torch").attr("cuda");
  const nb::object device = tensor.owner.attr("device");
  const nb::object address = cuda.attr("current_stream")(device).attr("cuda_stream");
  stream_ = PyLong_AsVoidPtr(address.ptr());
  guard_ = cuda.attr("device")(device);
  guard_.attr("__enter__")();
}

CudaScope::~CudaScope() {
  const nb::error_scope pending;
  PyObject* const result =
      PyObject_CallMethod(guard_.ptr(), "__exit__", "OOO", Py_None, Py_None, Py_None);
  Py_XDECREF(result);
}

void mark_written(const Operand& tensor) {
  const nb::object& increment_version = loaded_torch()->increment_version;
  if (!increment_version.is_none()) increment_version(tensor.owner);
}

}  // namespace dojo::python

#include "binding/kernel.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string_view>
#include <utility>

#include "binding/dlpack.h"
#include "binding/layout.h"
#include "binding/ndarrays.h"
#include "binding/tensors.h"
#include "core/ir/implicit.h"

namespace dojo::python {

using Slot = Signature::Slot;

/// What a call holds for one slot.
struct Argument {
  /// What the caller passed; null for a result that the call allocates.
  nb::handle given;
  /// That object's memory, unless it is a number.
  std::optional<Operand> callers;
  /// Memory that the call allocates: a result, or a stand-in for the caller's.
  std::optional<Operand> own;
  /// The bytes of a number.
  std::complex<double> number;

  void* data() {
    if (own) return own->data;
    return callers ? static_cast<void*>(callers->data) : &number;
  }
};

namespace {

const char* class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

std::string dtype_text(const Operand& operand) {
  if (!operand.loan) return attribute_text(operand.owner, "dtype");
  return std::string(operand.type ? type_name(*operand.type) : "none of Dojo's");
}

/// Nothing unless the object is an integer that 64 bits can hold.
std::optional<std::int64_t> as_integer(nb::handle object) {
  const nb::object integer = nb::steal(PyNumber_Index(object.ptr()));
  const std::int64_t value = integer.is_valid() ? PyLong_AsLongLong(integer.ptr()) : -1;
  if (value != -1 || PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  return std::nullopt;
}

void store_number(const Slot& slot, nb::handle number, void* place) {
  if (PyFloat_Check(number.ptr())) {
    store_scalar(slot, PyFloat_AS_DOUBLE(number.ptr()), place);
  } else if (PyComplex_Check(number.ptr())) {
    const Py_complex parts = PyComplex_AsCComplex(number.ptr());
    store_scalar(slot, std::complex<double>(parts.real, parts.imag), place);
  } else if (const std::optional<std::int64_t> integer = as_integer(number)) {
    store_scalar(slot, *integer, place);
  } else if (double real = 0; is_float(slot.type) && nb::try_cast(number, real)) {
    store_scalar(slot, real, place);
  } else {
    fail("{} is {}, which cannot hold so large a number", slot.name, type_name(slot.type));
  }
}

}  // namespace

/// One call, from Python's arguments to its result.
class PythonKernel::Call {
 public:
  Call(const PythonKernel& kernel, bool heeds_watchers)
      : kernel_(kernel),
        heeds_watchers_(heeds_watchers),
        signature_(kernel.callable_.signature()),
        slots_(signature_.slots()),
        arguments_(slots_.size()),
        sizes_(signature_.sizes().size(), Signature::kUnknown) {}

  nb::object run(const nb::args& positional, const nb::kwargs& keywords) {
    bind(positional, keywords);
    const std::optional<std::size_t> room = signature_.find_size(kMaxExtent);
    const bool chooses_room = room && sizes_[*room] == Signature::kUnknown;
    if (chooses_room) sizes_[*room] = kernel_.max_extent_;
    solve_sizes();
    find_device();
    if (chooses_room) {
      kernel_.max_extent_ = call_with_enough_room(sizes_[*room], [&](std::int64_t max_extent) {
        sizes_[*room] = max_extent;
        call();
      });
    } else {
      call();
    }
    write_back();
    return results();
  }

 private:
  void call() {
    std::vector<void*> pointers;
    // A model's weights come last.
    pointers.reserve(slots_.size() + 1);
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      prepare(slot);
      pointers.push_back(arguments_[slot].data());
    }
    if (on_device_) {
      call_on_device(pointers);
    } else if (kernel_.local_) {
      call_locally(std::move(pointers));
    } else {
      const nb::gil_scoped_release unlocked;
      kernel_.callable_.call(pointers.data(), sizes_);
    }
  }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail("{}: {}", signature_.name(), fmt::format(format, std::forward<Args>(args)...));
  }

  std::string usage() const { return signature_text(kernel_.callable_.built().program); }
  std::size_t first_result() const { return slots_.size() - kernel_.result_count_; }

  void bind(const nb::args& positional, const nb::kwargs& keywords) {
    const bool is_model = kernel_.callable_.built().model.has_value();
    if (is_model && positional.size() == 1 && PyDict_Check(positional[0].ptr())) {
      bind_named(nb::borrow<nb::dict>(positional[0]));
    } else {
      bind_in_order(positional);
    }
    bind_named(keywords);
  }

  void bind_in_order(const nb::args& positional) {
    if (positional.size() > kernel_.parameter_count_) {
      fail("{} was given {} positional arguments, and takes {}", usage(), positional.size(),
           kernel_.parameter_count_);
    }
    const Entry* next = kernel_.entries_.data();
    for (const nb::handle value : positional) {
      bind(*next++, value);
    }
  }

  void bind_named(const nb::dict& keywords) {
    for (const auto [key, value] : keywords) {
      if (!PyUnicode_Check(key.ptr())) refuse("the key {} is not a name", nb::repr(key).c_str());
      const char* const text = nb::borrow<nb::str>(key).c_str();
      if (text == nullptr) nb::raise_python_error();
      const std::string_view name = text;
      const auto entry = std::ranges::find(kernel_.entries_, name, &Entry::name);
      if (entry != kernel_.entries_.end()) {
        bind(*entry, value);
      } else if (name == "out") {
        bind_results(value);
      } else {
        fail("{} has no parameter or open size {}", usage(), name);
      }
    }
  }

  void bind(const Entry& entry, nb::handle value) {
    const bool repeated = entry.is_size ? sizes_[entry.position] != Signature::kUnknown
                                        : arguments_[entry.position].given.is_valid();
    if (repeated) refuse("{} was given twice", entry.name);
    if (!entry.is_size) {
      arguments_[entry.position].given = value;
      return;
    }
    sizes_[entry.position] = as_integer(value).value_or(-1);
    if (sizes_[entry.position] < 0) {
      refuse("the size {} must be a whole number of at least 0, and is {}", entry.name,
             nb::repr(value).c_str());
    }
  }

  void bind_results(nb::handle out) {
    if (out.is_none()) return;
    if (signature_.has_shapes_from_data())
      refuse("out cannot be given, since the shape of a result depends on the data");
    const bool is_tuple = PyTuple_Check(out.ptr());
    const std::size_t count = is_tuple ? nb::len(out) : 1;
    if (count != kernel_.result_count_) {
      refuse("out must hold {} arrays, one for each result, and holds {}", kernel_.result_count_,
             count);
    }
    for (std::size_t result = 0; result < count; ++result) {
      const nb::handle array = is_tuple ? PyTuple_GET_ITEM(out.ptr(), result) : out;
      if (!array.is_none()) arguments_[first_result() + result].given = array;
    }
  }

  void solve_sizes() {
    std::vector<std::optional<Shape>> shapes(slots_.size());
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      Argument& argument = arguments_[slot];
      if (is_nibble(slots_[slot].type)) {
        refuse(
            "{} is {}, and Python has no such arrays; give it in constants=, or declare it as 8 "
            "bits",
            slots_[slot].name, slots_[slot].type_text());
      }
      if (argument.given.is_valid()) {
        read(slots_[slot], argument);
      } else if (slots_[slot].role != Role::Result) {
        fail("{} was not given {}", usage(), slots_[slot].name);
      }
      if (argument.callers) shapes[slot] = argument.callers->shape;
    }
    signature_.solve(shapes, sizes_);
  }

  void read(const Slot& slot, Argument& argument) {
    const bool takes_number = slot.is_scalar() && !slot.is_written();
    if (takes_number) {
      const nb::object number = from_numpy_scalar(argument.given);
      if (PyFloat_Check(number.ptr()) || PyLong_Check(number.ptr()) ||
          PyComplex_Check(number.ptr())) {
        store_number(slot, number, &argument.number);
        return;
      }
    }
    argument.callers = read_ndarray(argument.given, slot.name);
    if (!argument.callers) {
      if (heeds_watchers_ && !returns_tensors_ && is_watched_tensor(argument.given))
        throw NeedsPyTorch("PyTorch is transforming the call");
      argument.callers =
          read_tensor(argument.given, slot.name, kernel_.callable_.takes_device_memory());
    }
    if (!argument.callers) argument.callers = read_dlpack(argument.given, slot.name);
    if (!argument.callers) {
      refuse("{} must be {} ({}), but its class is {}", slot.name,
             takes_number ? "a number" : "a NumPy array, a PyTorch tensor or a DLPack tensor",
             slot.type_text(), class_name(argument.given));
    }
    check_operand(slot, *argument.callers);
    returns_tensors_ = returns_tensors_ || argument.callers->is_tensor;
  }

  void check_operand(const Slot& slot, const Operand& operand) const {
    if (operand.type != slot.type) {
      refuse("{} must be {}, but its dtype is {}{}", slot.name, slot.type_text(),
             dtype_text(operand),
             slot.type == Type::BF16 && !operand.is_tensor && !operand.loan
                 ? "; pass bf16 as a PyTorch tensor"
                 : "");
    }
    if (!slot.is_written()) return;
    if (!operand.is_writable) refuse("{} is written, but is read-only", slot.name);
    if (repeats_elements(operand)) {
      refuse("{} is written, but several of its elements share one place in memory", slot.name);
    }
  }

  /// If one array is on a GPU, all must be on the same. A number may come from anywhere.
  void find_device() {
    std::optional<std::size_t> first;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      Argument& argument = arguments_[slot];
      if (!argument.callers) continue;
      if (slots_[slot].is_scalar() && !slots_[slot].is_written()) {
        if (argument.callers->is_on_device)
          argument.callers = read_tensor(argument.given.attr("cpu")(), slots_[slot].name);
        continue;
      }
      first = first.value_or(slot);
      const Operand& known = *arguments_[*first].callers;
      if (known.is_on_device) on_device_ = &known;
      if ((on_device_ || argument.callers->is_on_device) &&
          place_of(known) != place_of(*argument.callers)) {
        refuse("{} is on {} and {} is on {}; move them to one device", slots_[*first].name,
               place_of(known), slots_[slot].name, place_of(*argument.callers));
      }
    }
  }

  static std::string place_of(const Operand& operand) {
    return operand.is_on_device ? attribute_text(operand.owner, "device") : "cpu";
  }

  void call_locally(std::vector<void*> pointers) const {
    try {
      kernel_.local_->call(std::move(pointers), signature_, sizes_);
    } catch (const nb::python_error&) {
      // It was interrupted, perhaps after it had written some.
      mark_tensors();
      throw;
    }
  }

  /// PyTorch hands the workspace on only to later work of the same stream.
  void call_on_device(const std::vector<void*>& pointers) const {
    const CudaScope scope(*on_device_);
    const auto bytes = static_cast<std::int64_t>(kernel_.callable_.device_workspace_bytes(sizes_));
    const Operand workspace = bytes == 0 ? Operand{} : allocate(Type::U8, {&bytes, 1});
    const nb::gil_scoped_release unlocked;
    kernel_.callable_.call_on_device(pointers.data(), sizes_, workspace.data, scope.stream());
  }

  Operand allocate(Type type, Shape shape) const {
    return on_device_ ? allocate_beside(*on_device_, type, shape) : allocate_ndarray(type, shape);
  }

  static void copy(const Operand& from, const Operand& to) {
    if (to.is_on_device) {
      to.owner.attr("copy_")(from.owner);
    } else {
      copy_elements(from, to);
    }
  }

  bool overlaps_another(const Argument& argument) const {
    return std::ranges::any_of(arguments_, [&](const Argument& other) {
      return &other != &argument && other.callers && may_overlap(*argument.callers, *other.callers);
    });
  }

  /// Finds memory that the kernel can use. One that is written and overlaps another gets a
  /// stand-in, so every argument is read as it was before the call.
  void prepare(std::size_t position) {
    const Slot& slot = slots_[position];
    Argument& argument = arguments_[position];
    if (!argument.given.is_valid()) {
      std::vector<std::int64_t> shape(slot.dimensions.size());
      signature_.shape_of(slot, sizes_, shape);
      argument.own = on_device_
                         ? allocate(slot.type, shape)
                         : allocate_ndarray(slot.type, shape, &kernel_.recent_results_[position]);
      return;
    }
    if (!argument.callers) return;
    const Operand& callers = *argument.callers;
    if (is_usable_in_place(callers) && !(slot.is_written() && overlaps_another(argument))) return;
    argument.own = callers.is_on_device ? allocate(slot.type, callers.shape)
                                        : allocate_ndarray(slot.type, callers.shape);
    if (slot.role != Role::Result) copy(callers, *argument.own);
  }

  void write_back() const {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const Argument& argument = arguments_[slot];
      if (!slots_[slot].is_written() || !argument.callers) continue;
      if (argument.own) copy(*argument.own, *argument.callers);
    }
    mark_tensors();
  }

  void mark_tensors() const {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const std::optional<Operand>& callers = arguments_[slot].callers;
      if (slots_[slot].is_written() && callers && callers->is_tensor) mark_written(*callers);
    }
  }

  nb::object result(std::size_t slot) const {
    const Argument& argument = arguments_[slot];
    if (argument.callers) return argument.callers->owner;
    return slots_[slot].shape_slot ? to_python(filled_part_of(slot)) : to_python(*argument.own);
  }

  /// A copy, which keeps none of the room that was set aside.
  Operand filled_part_of(std::size_t slot) const {
    const Operand& written = *arguments_[*slots_[slot].shape_slot].own;
    const Shape shape(reinterpret_cast<const std::int64_t*>(written.data), written.shape.front());
    Operand part = allocate(slots_[slot].type, shape);
    const std::int64_t count = std::reduce(shape.begin(), shape.end(), 1L, std::multiplies());
    std::memcpy(part.data, arguments_[slot].own->data, count * byte_size(slots_[slot].type));
    return part;
  }

  nb::object to_python(const Operand& array) const {
    if (array.is_on_device) return array.owner;
    if (returns_tensors_ || array.type == Type::BF16) return to_tensor(array);
    return array.shape.empty() ? to_numpy_scalar(array) : array.owner;
  }

  nb::object results() const {
    if (kernel_.result_count_ == 0) return nb::none();
    if (kernel_.result_count_ == 1) return result(first_result());
    nb::list list;
    for (std::size_t slot = first_result(); slot < slots_.size(); ++slot) {
      if (!slots_[slot].is_shape) list.append(result(slot));
    }
    return list.size() == 1 ? nb::object(list[0]) : nb::tuple(list);
  }

  const PythonKernel& kernel_;
  bool heeds_watchers_;
  const Signature& signature_;
  const std::vector<Slot>& slots_;
  std::vector<Argument> arguments_;
  std::vector<std::int64_t> sizes_;
  bool returns_tensors_ = false;
  /// One of the caller's arrays, if they are on a GPU.
  const Operand* on_device_ = nullptr;
};

PythonKernel::PythonKernel(Build built, std::optional<BuildOptions> options)
    : callable_(std::move(built)), options_(std::move(options)) {
  if (LocalLibrary::suits(callable_.built())) local_.emplace(callable_.built());
  const Signature& signature = callable_.signature();
  const Program& program = callable_.built().program;
  for (const Parameter& parameter : program.parameters) {
    const std::string& name = parameter.buffer.name;
    if (parameter.role == Role::Result) {
      ++result_count_;
    } else if (parameter.role == Role::Size) {
      entries_.push_back({name, true, *signature.find_size(name)});
    } else {
      entries_.push_back({name, false, *signature.find_slot(name)});
    }
  }
  parameter_count_ = entries_.size();
  for (const std::string& name : program.sizes) {
    entries_.push_back({name, true, *signature.find_size(name)});
  }
}

nb::object PythonKernel::call(const nb::args& positional, const nb::kwargs& keywords) const {
  try {
    return Call(*this, /*heeds_watchers=*/true).run(positional, keywords);
  } catch (const NeedsPyTorch&) {
    return nb::module_::import_("tensordojo._torch.calls")
        .attr("call")(nb::find(this), positional, keywords);
  }
}

nb::object PythonKernel::run(const nb::args& positional, const nb::kwargs& keywords) const {
  return Call(*this, /*heeds_watchers=*/false).run(positional, keywords);
}

}  // namespace dojo::python

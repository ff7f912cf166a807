#include "core/grad/interface.h"

#include "core/grad/draft.h"
#include "core/moves/array_statement.h"
#include "core/moves/rename.h"
#include "support/text.h"

namespace dojo::grad {
namespace {

bool is_differentiable(const Parameter& parameter) {
  return parameter.role != Role::Result && is_float(parameter.buffer.type);
}

void check_wanted(const Program& program, const std::vector<std::string>& wrt) {
  std::vector<std::string> floats;
  for (const Parameter& parameter : program.parameters) {
    if (is_differentiable(parameter)) floats.push_back(parameter.buffer.name);
  }
  if (floats.empty())
    fail("{} has no float parameter to differentiate with respect to", program.name);
  Names seen;
  for (const std::string& name : wrt) {
    if (std::ranges::count(floats, name) == 0) {
      fail("cannot differentiate with respect to {}: the float parameters of {} are {}",
           in_quotes(name), program.name, listed(floats));
    }
    if (!seen.insert(name).second)
      fail("{} is named twice among the parameters to differentiate", name);
  }
}

class InterfaceBuilder {
 public:
  explicit InterfaceBuilder(const Program& program)
      : source_(program), interface_{program}, public_(program.sizes.begin(), program.sizes.end()) {
    interface_.program.name += "_grad";
    parameters().clear();
    std::vector<Parameter> updated;
    for (Parameter parameter : program.parameters) {
      if (parameter.role == Role::InOut) updated.push_back(parameter);
      if (parameter.role == Role::Result) {
        outputs_.push_back(parameter);
        continue;
      }
      if (parameter.role == Role::InOut) parameter.role = Role::Input;
      public_.insert(parameter.buffer.name);
      parameters().push_back(parameter);
    }
    outputs_.insert(outputs_.end(), updated.begin(), updated.end());
  }

  Interface build(const std::vector<std::string>& wrt, bool returns_value) {
    std::map<std::string, std::string> seeds;
    std::map<std::string, std::string> values;
    for (const Parameter& output : outputs_) {
      if (is_float(output.buffer.type))
        seeds[output.buffer.name] = add("d_" + final_name(output), output, Role::Input).name;
    }
    for (const Parameter& output : outputs_) {
      if (returns_value)
        values[output.buffer.name] = add(final_name(output), output, Role::Result).name;
    }
    for (const std::string& name : wrt) {
      interface_.slopes[name] = add("d_" + name, *source_.parameter(name), Role::Result);
    }
    free_public_names();
    Draft draft(interface_.program);
    for (const Parameter& output : outputs_) {
      const std::string& name = output.buffer.name;
      const std::string work =
          move_to_temporary(output, returns_value ? values.at(name) : "", draft);
      if (seeds.contains(name)) interface_.seeds[work] = seeds.at(name);
    }
    // The backward pass comes after every declaration, so no index may have a temporary's name.
    Program& program = interface_.program;
    program.body = with_indices_renamed(program.body, declared_names(program), program);
    return interface_;
  }

 private:
  std::vector<Parameter>& parameters() { return interface_.program.parameters; }

  static std::string final_name(const Parameter& output) {
    return output.buffer.name + (output.role == Role::InOut ? "_out" : "");
  }

  Buffer add(const std::string& name, const Parameter& like, Role role) {
    const Buffer buffer{claim_name(name, public_), like.buffer.type, like.buffer.shape};
    parameters().push_back({.buffer = buffer, .role = role, .is_complex = like.is_complex});
    return buffer;
  }

  void free_public_names() {
    Block& body = interface_.program.body;
    Names taken = names_of(interface_.program);
    for (const std::string& name : buffers_declared(body)) {
      if (public_.contains(name))
        body = with_temporary_renamed(body, name, claim_name(name, taken));
    }
  }

  /// Returns the temporary's name.
  std::string move_to_temporary(const Parameter& output, const std::string& value, Draft& draft) {
    const Buffer& own = output.buffer;
    const Buffer work =
        draft.add(public_.contains(own.name) ? own.name + ".work" : own.name, own.type, own.shape);
    Block body{declare(work, output.location)};
    if (output.role == Role::InOut)
      body.push_back(draft.copy(element(own), element(work), own.shape));
    append(body, with_buffer_renamed(interface_.program.body, own.name, work.name));
    if (!value.empty()) body.push_back(draft.copy(element(work), {value}, own.shape));
    interface_.program.body = body;
    return work.name;
  }

  const Program& source_;
  Interface interface_;
  Names public_;
  std::vector<Parameter> outputs_;
};

}  // namespace

Interface interface_of(const Program& program, const std::vector<std::string>& wrt,
                       bool returns_value) {
  check_wanted(program, wrt);
  return InterfaceBuilder(program).build(wrt, returns_value);
}

}  // namespace dojo::grad

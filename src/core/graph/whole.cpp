#include "core/graph/whole.h"

#include <algorithm>

#include "core/graph/terms.h"
#include "core/model/model.h"
#include "core/model/names.h"
#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/rename.h"
#include "support/text.h"

namespace dojo::graph {
namespace {

constexpr std::int64_t kMostWrittenOut = 1024;

class Composer {
 public:
  explicit Composer(const ExecutionPlan& model) : model_(model), whole_(model.interface) {
    for (const Program& kernel : model.kernels) {
      names_.merge(names_of(kernel));
    }
    Names chosen;
    std::map<std::string, std::string> names;
    for (const std::string& size : whole_.all_sizes()) {
      names[size] = claim_name(as_identifier(size), chosen);
      sizes_[size] = Index::variable(names[size]);
    }
    for (const Parameter& parameter : whole_.parameters) {
      if (parameter.role != Role::Size)
        names[parameter.buffer.name] = claim_name(as_identifier(parameter.buffer.name), chosen);
    }
    whole_ = renamed_interface(whole_, names);
    for (const Parameter& parameter : whole_.parameters) {
      if (parameter.role == Role::Size) continue;
      holders_[{Place::Kind::Argument, arguments_.size()}] = parameter.buffer;
      arguments_.push_back(parameter.buffer);
    }
    public_ = chosen;
    names_.merge(chosen);
  }

  Program compose() {
    for (const Step& step : model_.steps) {
      add_step(step);
    }
    for (std::size_t number = 0; number < arguments_.size(); ++number) {
      const Buffer& own = arguments_[number];
      const Buffer holder = holders_.at({Place::Kind::Argument, number});
      if (holder.name != own.name) copy_reshaped(holder, own);
    }
    whole_.body = with_indices_renamed(whole_.body, declared_names(whole_), whole_);
    return whole_;
  }

 private:
  Buffer add_temporary(Type type, const Indices& shape) {
    const Buffer buffer{claim_name("t", names_), type, shape};
    whole_.body.push_back(declare(buffer, {}));
    return buffer;
  }

  void copy_reshaped(const Buffer& from, const Buffer& to) {
    std::vector<Range> ranges;
    for (const Index& length : to.shape) {
      while (indices_.size() <= ranges.size()) {
        indices_.push_back(claim_name("i", names_));
      }
      ranges.push_back({indices_[ranges.size()], 0, length});
    }
    const Indices point = indices_of(ranges);
    const Facts facts = Facts(whole_).inside(ranges);
    Index flat = flat_offset(point, to.shape);
    Indices source(from.shape.size());
    for (std::size_t axis = source.size(); axis > 0; --axis) {
      source[axis - 1] = facts.simplify(axis == 1 ? flat : floor_mod(flat, from.shape[axis - 1]));
      flat = floor_div(flat, from.shape[axis - 1]);
    }
    const Expr value = read(from, from.shape == to.shape ? point : source);
    whole_.body.push_back(Stmt::make(Assign{claim_name(to.name, assignments_), ranges,
                                            element(to, point), std::nullopt, value}));
  }

  Buffer written_out(const Array& constant, const std::string& layer) {
    if (constant.count() > kMostWrittenOut) {
      fail(
          "layer {} has a constant of {} elements that is not an initializer, and a kernel can "
          "hold only {}",
          in_quotes(layer), constant.count(), kMostWrittenOut);
    }
    const Buffer buffer = add_temporary(constant.type(), {constant.count()});
    const Type type = compute_type(constant.type());
    for (std::int64_t at = 0; at < constant.count(); ++at) {
      const Expr value = is_float(type) ? real_constant(constant.real(at), type)
                                        : integer_constant(constant.integer(at), type);
      whole_.body.push_back(
          assign(claim_name(buffer.name, assignments_), element(buffer, {at}), value, {}));
    }
    return buffer;
  }

  /// The buffer that a step's kernel is to take for one of its parameters.
  Buffer buffer_for(const Parameter& parameter, const Place& place, const Indices& shape,
                    const std::string& layer) {
    if (parameter.role == Role::Result)
      return holders_[place] = add_temporary(parameter.buffer.type, shape);
    if (!holders_.contains(place))
      holders_[place] = written_out(model_.constants.at(place.number), layer);
    const Buffer holder = holders_.at(place);
    if (holder.shape == shape && parameter.role == Role::Input) return holder;
    const Buffer copy = add_temporary(holder.type, shape);
    copy_reshaped(holder, copy);
    if (parameter.role == Role::InOut) holders_[place] = copy;
    return copy;
  }

  void add_step(const Step& step) {
    const Program& kernel = model_.kernels[step.kernel];
    Substitution sizes;
    for (const std::string& size : kernel.all_sizes()) {
      sizes.emplace(size, sizes_.at(step.sizes[sizes.size()]));
    }
    std::map<std::string, std::string> buffers;
    for (const Parameter& parameter : kernel.parameters) {
      if (parameter.role == Role::Size) continue;
      const Place& place = step.arrays[buffers.size()];
      buffers[parameter.buffer.name] =
          buffer_for(parameter, place, sized(parameter.buffer, sizes).shape, step.layer).name;
    }
    for (const std::string& name : buffers_declared(kernel.body)) {
      buffers[name] = claim_name("t", names_);
    }
    append(whole_.body,
           renamed(substitute(with_indices_renamed(kernel.body, public_, kernel), sizes), buffers));
  }

  Block renamed(const Block& body, const std::map<std::string, std::string>& buffers) {
    const auto rename = [&](Access access) {
      access.buffer = buffers.at(access.buffer);
      return access;
    };
    const Block read_anew = rewrite(body, [&](const Expr& part) {
      return part.as<Load>() ? load(rename(part.as<Load>()->access), part.as<Load>()->stored)
                             : part;
    });
    return rewrite_stmts(read_anew, [&](const Stmt& stmt) -> Block {
      if (const auto* declaration = stmt.as<Declare>()) {
        return {declare({buffers.at(declaration->buffer.name), declaration->buffer.type,
                         declaration->buffer.shape},
                        {})};
      }
      if (!stmt.as<Assign>()) return {stmt};
      Assign statement = *stmt.as<Assign>();
      statement.target = rename(statement.target);
      statement.name = claim_name(statement.target.buffer, assignments_);
      return {Stmt::make(statement)};
    });
  }

  const ExecutionPlan& model_;
  Program whole_;
  std::vector<Buffer> arguments_;
  Names names_;
  Names public_;
  Names assignments_;
  Substitution sizes_;
  std::vector<std::string> indices_;
  /// The buffer that has each place's present contents.
  std::map<Place, Buffer> holders_;
};

}  // namespace

Program as_one_kernel(const ExecutionPlan& model) { return Composer(model).compose(); }

}  // namespace dojo::graph

// Operators whose subscripts are read from data. Those are tested as they are used, and only the
// ones in square brackets may count from the end.
#include <algorithm>

#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

Index pointed(const Buffer& positions, const Indices& at) {
  return to_index(cast(Type::I64, read_broadcast(positions, at)));
}

void import_embedding(Call& call) {
  call.ignore({"padding_idx", "scale_grad_by_freq", "sparse"});
  const Buffer& table = call.tensor("weight");
  const Buffer& tokens = call.tensor("indices");
  call.give([&](const Indices& at) {
    return read(table, {pointed(tokens, part_of(at, 0, tokens.shape.size())), at.back()});
  });
}

void import_index_select(Call& call) {
  const Buffer x = call.at_least_vector("self");
  const Buffer positions = call.at_least_vector("index");
  const std::size_t axis = call.axis("dim", x.shape.size());
  call.give(call.graph.define(x.type, replaced(x.shape, axis, positions.shape[0]),
                              [&](const Indices& at) {
                                return read(x, replaced(at, axis, pointed(positions, {at[axis]})));
                              }));
}

void import_gather(Call& call) {
  call.ignore({"sparse_grad"});
  const Buffer x = call.at_least_vector("self");
  const Buffer positions = call.at_least_vector("index");
  const std::size_t axis = call.axis("dim", x.shape.size());
  call.give(call.graph.define(x.type, positions.shape, [&](const Indices& at) {
    return read(x, replaced(at, axis, pointed(positions, at)));
  }));
}

/// `x[:, rows, columns]`. The index tensors are broadcast together, and their axes stand in their
/// place, or first if they are not neighbours.
class Subscripts {
 public:
  Subscripts(Indices shape, std::vector<std::optional<Buffer>> tensors)
      : whole_(std::move(shape)), tensors_(std::move(tensors)) {
    tensors_.resize(whole_.size());
    std::vector<std::size_t> indexed;
    for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
      if (!tensors_[axis]) continue;
      if (byte_size(tensors_[axis]->type) == 1) fail("it is indexed by a mask");
      stretch_to(tensors_[axis]->shape);
      indexed.push_back(axis);
    }
    if (!indexed.empty() && indexed.back() - indexed.front() + 1 == indexed.size())
      place_ = indexed.front();
  }

  Indices shape() const {
    Indices others;
    for (std::size_t axis = 0; axis < whole_.size(); ++axis) {
      if (!tensors_[axis]) others.push_back(whole_[axis]);
    }
    return joined(joined(part_of(others, 0, place_), shared_), part_of(others, place_));
  }

  Indices source_of(const Indices& at) const {
    const std::size_t end = place_ + shared_.size();
    const Indices others = joined(part_of(at, 0, place_), part_of(at, end));
    Indices source;
    auto other = others.begin();
    for (const std::optional<Buffer>& tensor : tensors_) {
      source.push_back(
          tensor ? wrapped(read_broadcast(*tensor, part_of(at, place_, end)), whole_[source.size()])
                 : *other++);
    }
    return source;
  }

 private:
  void stretch_to(const Indices& shape) {
    while (shared_.size() < shape.size()) {
      shared_.insert(shared_.begin(), 1);
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) shared_[shared_.size() - shape.size() + axis] = shape[axis];
    }
  }

  Indices whole_;
  std::vector<std::optional<Buffer>> tensors_;
  Indices shared_;
  std::size_t place_ = 0;
};

void import_index(Call& call) {
  const Buffer& x = call.tensor("self");
  const Subscripts subscripts(x.shape, call.tensors("indices"));
  call.give([&](const Indices& at) { return read(x, subscripts.source_of(at)); });
}

/// `x[mask] = number`.
void give_masked_put(Call& call, const Buffer& mask) {
  const bool accumulates = call.flag("accumulate");
  call.give([&](const Indices& at) {
    const Expr old = as_number(call.element("self", call.type(), at));
    const Expr value = as_number(call.element("values", call.type()));
    return choose(read(mask, part_of(at, 0, mask.shape.size())), accumulates ? old + value : value,
                  old);
  });
}

void import_index_put(Call& call) {
  const Buffer& x = call.tensor("self");
  const std::vector<std::optional<Buffer>> tensors = call.tensors("indices");
  const Indices& given = call.tensor("values").shape;
  if (tensors.size() == 1 && tensors[0] && tensors[0]->type == Type::Bool && product_of(given) == 1)
    return give_masked_put(call, *tensors[0]);
  const Subscripts subscripts(x.shape, tensors);
  const Buffer updates = call.graph.define(x.type, subscripts.shape(), [&](const Indices& at) {
    // The values may have more dimensions, of 1.
    return call.element("values", x.type, joined(Indices(given.size(), 0), at));
  });
  const auto reduction = call.flag("accumulate") ? std::optional(Reduction::Sum) : std::nullopt;
  call.give(scattered(call.graph, x, updates, reduction,
                      [&](const Indices& at) { return subscripts.source_of(at); }));
}

/// The forms of `scatter`, which have a position for each update, and those of `index_add`, which
/// have one for each slice.
class Scatter {
 public:
  Scatter(Call& call, bool is_by_slice)
      : call_(call),
        x_(call.at_least_vector("self")),
        positions_(call.at_least_vector("index")),
        axis_(call.axis("dim", x_.shape.size())),
        is_by_slice_(is_by_slice),
        shape_(is_by_slice ? replaced(x_.shape, axis_, positions_.shape[0]) : positions_.shape) {}

  void give(std::string way) {
    const std::map<std::string, Reduction> ways{
        {"add", Reduction::Sum},          {"sum", Reduction::Sum},      {"mean", Reduction::Sum},
        {"multiply", Reduction::Product}, {"prod", Reduction::Product}, {"amax", Reduction::Max},
        {"amin", Reduction::Min}};
    if (way.empty()) way = call_.text("reduce");
    if (way.empty()) return call_.give(into(x_, updates(), std::nullopt));
    const Reduction reduction = ways.at(way);
    const bool keeps_own = !call_.has("include_self") || call_.flag("include_self");
    const Buffer start =
        keeps_own ? x_
                  : into(x_, filled(shape_, identity(reduction, x_.type), x_.type), std::nullopt);
    const Buffer totals = into(start, updates(), reduction);
    call_.give(way == "mean" ? averaged(totals, keeps_own) : totals);
  }

 private:
  Buffer filled(const Indices& shape, const Expr& value, Type type) const {
    return call_.graph.define(type, shape, [&](const Indices&) { return value; });
  }

  Buffer updates() const {
    const std::string name = call_.name_at(3);
    const bool is_scaled = call_.has("alpha") && call_.known_number("alpha") != 1;
    return call_.graph.define(x_.type, shape_, [&](const Indices& at) {
      const Expr value = call_.element(name, x_.type, at);
      return is_scaled ? value * call_.element("alpha", x_.type) : value;
    });
  }

  Buffer into(const Buffer& start, const Buffer& values, std::optional<Reduction> reduction) const {
    return scattered(call_.graph, start, values, reduction, [&](const Indices& at) {
      return replaced(at, axis_, pointed(positions_, is_by_slice_ ? Indices{at[axis_]} : at));
    });
  }

  Buffer averaged(const Buffer& totals, bool keeps_own) const {
    const Buffer counts = into(filled(x_.shape, number(keeps_own ? 1 : 0, Type::I32), Type::I32),
                               filled(shape_, number(1, Type::I32), Type::I32), Reduction::Sum);
    return elementwise(call_.graph, x_.type, {totals, counts}, [](const Exprs& x) {
      const Expr count = cast(x[0].type(), maximum(x[1], 1));
      return binary(is_float(count.type()) ? Op::Div : Op::FloorDiv, x[0], count);
    });
  }

  Call& call_;
  Buffer x_;
  Buffer positions_;
  std::size_t axis_;
  bool is_by_slice_;
  Indices shape_;
};

}  // namespace

void add_gathers(Operators& operators) {
  operators["embedding"] = import_embedding;
  operators["index_select"] = import_index_select;
  operators["gather"] = import_gather;
  operators["index"] = operators["_unsafe_index"] = import_index;
  operators["index_put"] = operators["_unsafe_index_put"] = import_index_put;
  operators["scatter"] = operators["scatter_reduce"] = [](Call& call) {
    Scatter(call, /*is_by_slice=*/false).give("");
  };
  operators["scatter_add"] = [](Call& call) { Scatter(call, /*is_by_slice=*/false).give("add"); };
  operators["index_copy"] =
      operators["index_reduce"] = [](Call& call) { Scatter(call, /*is_by_slice=*/true).give(""); };
  operators["index_add"] = [](Call& call) { Scatter(call, /*is_by_slice=*/true).give("add"); };
}

}  // namespace dojo::aten

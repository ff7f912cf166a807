#include "core/analysis/safety/set.h"

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/val.h>

#include <limits>

namespace dojo::safety {
namespace {

// Every name is a parameter to isl, which then lines up the operands of each operation by itself.

using Value = Handle<isl_val, isl_val_copy, isl_val_free>;
using Affine = Handle<isl_aff, isl_aff_copy, isl_aff_free>;
using BasicSet = Handle<isl_basic_set, isl_basic_set_copy, isl_basic_set_free>;
using BasicSets = Handle<isl_basic_set_list, isl_basic_set_list_copy, isl_basic_set_list_free>;
using IslConstraint = Handle<isl_constraint, isl_constraint_copy, isl_constraint_free>;
using IslConstraints =
    Handle<isl_constraint_list, isl_constraint_list_copy, isl_constraint_list_free>;

bool to_bool(isl_bool answer) {
  if (answer == isl_bool_error) throw TooHard();
  return answer == isl_bool_true;
}

std::int64_t to_integer(isl_val* number) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const Value value(number);
  if (!to_bool(isl_val_is_int(value.get())) || isl_val_cmp_si(value.get(), kLargest) > 0 ||
      isl_val_cmp_si(value.get(), -kLargest) < 0) {
    throw TooHard();
  }
  return isl_val_get_num_si(value.get());
}

/// `affine`, rounded down.
Index floor_of(const Affine& affine) {
  const Value denominator(isl_aff_get_denominator_val(affine.get()));
  const Affine whole(isl_aff_scale_val(affine.copy(), denominator.copy()));
  Index sum = to_integer(isl_aff_get_constant_val(whole.get()));
  for (int i = 0; i < isl_aff_dim(whole.get(), isl_dim_param); ++i) {
    const Index factor = to_integer(isl_aff_get_coefficient_val(whole.get(), isl_dim_param, i));
    sum = sum + factor * Index::variable(isl_aff_get_dim_name(whole.get(), isl_dim_param, i));
  }
  for (int i = 0; i < isl_aff_dim(whole.get(), isl_dim_div); ++i) {
    const Index factor = to_integer(isl_aff_get_coefficient_val(whole.get(), isl_dim_div, i));
    if (factor != 0) sum = sum + factor * floor_of(Affine(isl_aff_get_div(whole.get(), i)));
  }
  return floor_div(sum, Index(to_integer(denominator.copy())));
}

Piece to_piece(const BasicSet& set) {
  const IslConstraints constraints(isl_basic_set_get_constraint_list(set.get()));
  Piece piece;
  for (int i = 0; i < isl_constraint_list_size(constraints.get()); ++i) {
    const IslConstraint constraint(isl_constraint_list_get_at(constraints.get(), i));
    piece.push_back({floor_of(Affine(isl_constraint_get_aff(constraint.get()))),
                     to_bool(isl_constraint_is_equality(constraint.get()))});
  }
  return piece;
}

/// Negative if the set does not have the name.
int position_of(const Set& set, const std::string& name) {
  return isl_set_find_dim_by_name(set.get(), isl_dim_param, name.c_str());
}

}  // namespace

bool Set::is_empty() const { return to_bool(isl_set_is_empty(get())); }

Names Set::names() const {
  Names names;
  for (int i = 0; i < isl_set_dim(get(), isl_dim_param); ++i) {
    if (to_bool(isl_set_involves_dims(get(), isl_dim_param, i, 1))) {
      names.insert(isl_set_get_dim_name(get(), isl_dim_param, i));
    }
  }
  return names;
}

Set Set::without(const std::string& name) const {
  const int position = position_of(*this, name);
  if (position < 0) return *this;
  return Set(isl_set_project_out(copy(), isl_dim_param, position, 1));
}

Set Set::renamed(const std::string& name, const std::string& new_name) const {
  const int position = position_of(*this, name);
  if (position < 0) return *this;
  isl_id* id = isl_id_alloc(isl_set_get_ctx(get()), new_name.c_str(), nullptr);
  return Set(isl_set_set_dim_id(copy(), isl_dim_param, position, id));
}

Set Set::simplified() const { return Set(isl_set_coalesce(isl_set_compute_divs(copy()))); }

std::int64_t Set::plainest_value(const std::string& name) const {
  const int position = position_of(*this, name);
  if (position < 0) return 0;
  const Set values(
      isl_set_move_dims(isl_set_from_params(copy()), isl_dim_set, 0, isl_dim_param, position, 1));
  const Set natural(isl_set_lower_bound_si(values.copy(), isl_dim_set, 0, 0));
  return to_integer(natural.is_empty() ? isl_set_dim_max_val(values.copy(), 0)
                                       : isl_set_dim_min_val(natural.copy(), 0));
}

std::vector<Piece> Set::pieces() const {
  const Set explicit_form(isl_set_compute_divs(simplified().copy()));
  const BasicSets sets(isl_set_get_basic_set_list(explicit_form.get()));
  std::vector<Piece> pieces;
  for (int i = 0; i < isl_basic_set_list_size(sets.get()); ++i) {
    pieces.push_back(to_piece(BasicSet(isl_basic_set_list_get_at(sets.get(), i))));
  }
  return pieces;
}

Set operator&(const Set& a, const Set& b) { return Set(isl_set_intersect(a.copy(), b.copy())); }
Set operator|(const Set& a, const Set& b) { return Set(isl_set_union(a.copy(), b.copy())); }
Set operator-(const Set& a, const Set& b) { return Set(isl_set_subtract(a.copy(), b.copy())); }

}  // namespace dojo::safety

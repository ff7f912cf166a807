#include "core/analysis/solver.h"

#include <isl/ctx.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <memory>

#include "core/analysis/linearise.h"
#include "support/error.h"

namespace dojo {
namespace {

constexpr unsigned long kMostIslOperations = 50'000;
constexpr int kMostSamples = 400;
constexpr std::size_t kMostRemembered = 20'000;

template <auto Free>
struct Freer {
  void operator()(auto* pointer) const { Free(pointer); }
};

isl_ctx* context() {
  thread_local const std::unique_ptr<isl_ctx, Freer<isl_ctx_free>> owner(isl_ctx_alloc());
  isl_options_set_on_error(owner.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(owner.get(), kMostIslOperations);
  isl_ctx_reset_operations(owner.get());
  isl_ctx_reset_error(owner.get());
  return owner.get();
}

isl_basic_set* to_isl(const Rows& rows, unsigned unknowns) {
  isl_ctx* isl = context();
  isl_mat* inequalities = isl_mat_alloc(isl, static_cast<unsigned>(rows.size()), unknowns + 1);
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column <= static_cast<int>(unknowns); ++column) {
      const std::int64_t value = column < std::ssize(rows[row]) ? rows[row][column] : 0;
      inequalities =
          value == static_cast<int>(value)
              ? isl_mat_set_element_si(inequalities, row, column, static_cast<int>(value))
              : isl_mat_set_element_val(inequalities, row, column, isl_val_int_from_si(isl, value));
    }
  }
  return isl_basic_set_from_constraint_matrices(
      isl_space_set_alloc(isl, 0, unknowns), isl_mat_alloc(isl, 0, unknowns + 1), inequalities,
      isl_dim_cst, isl_dim_set, isl_dim_param, isl_dim_div);
}

/// Takes isl's sample of the plain rows, and branches only on a choice that the sample breaks.
class Search {
 public:
  explicit Search(const LinearSystem& system) : system_(system) {}

  Verdict run(const Rows& rows) {
    const Verdict plain = sample(rows);
    if (plain != Verdict::Possible) return plain;
    const auto broken = std::ranges::find_if(system_.choices, [&](const std::vector<Rows>& choice) {
      return std::ranges::none_of(choice, [&](const Rows& option) { return is_met(option); });
    });
    if (broken == system_.choices.end()) return Verdict::Possible;
    for (const Rows& alternative : *broken) {
      Rows narrowed = rows;
      narrowed.insert(narrowed.end(), alternative.begin(), alternative.end());
      const Verdict verdict = run(narrowed);
      if (verdict != Verdict::Impossible) return verdict;
    }
    return Verdict::Impossible;
  }

  Sizes example() const {
    Sizes values;
    for (const auto& [factors, column] : system_.columns) {
      if (factors.size() == 1 && factors.front()->kind == AtomKind::Variable) {
        values.emplace(factors.front()->name, point_[column]);
      }
    }
    return values;
  }

 private:
  Verdict sample(const Rows& rows) {
    if (++samples_ > kMostSamples) return Verdict::Unknown;
    const auto unknowns = static_cast<unsigned>(system_.columns.size());
    const std::unique_ptr<isl_point, Freer<isl_point_free>> point(
        isl_basic_set_sample_point(to_isl(rows, unknowns)));
    if (!point) return Verdict::Unknown;
    if (isl_point_is_void(point.get()) == isl_bool_true) return Verdict::Impossible;
    point_.assign(1, 1);
    for (int unknown = 0; unknown < static_cast<int>(unknowns); ++unknown) {
      const std::unique_ptr<isl_val, Freer<isl_val_free>> value(
          isl_point_get_coordinate_val(point.get(), isl_dim_set, unknown));
      if (!value) return Verdict::Unknown;
      point_.push_back(isl_val_get_num_si(value.get()));
    }
    return Verdict::Possible;
  }

  /// Rounding here can only cost a needless branch or a spurious "possible", which are both safe.
  bool is_met(const Rows& rows) const {
    return std::ranges::all_of(rows, [&](const Row& row) {
      long double sum = 0;
      for (std::size_t column = 0; column < row.size(); ++column) {
        sum += static_cast<long double>(row[column]) * static_cast<long double>(point_[column]);
      }
      return sum >= 0;
    });
  }

  const LinearSystem& system_;
  Row point_;
  int samples_ = 0;
};

Solution solve_afresh(const std::vector<Index>& nonnegative) {
  try {
    const LinearSystem system = linearise(nonnegative);
    Search search(system);
    const Verdict verdict = search.run(system.rows);
    return {verdict, verdict == Verdict::Possible ? search.example() : Sizes{}};
  } catch (const Error&) {
    return {};  // A coefficient overflowed.
  }
}

}  // namespace

Solution solve(std::vector<Index> nonnegative) {
  const auto is_false = [](const Index& index) { return index.as_constant().value_or(0) < 0; };
  if (std::ranges::any_of(nonnegative, is_false)) return {Verdict::Impossible};
  std::erase_if(nonnegative, [](const Index& index) { return index.terms().empty(); });
  std::ranges::sort(nonnegative);
  nonnegative.erase(std::unique(nonnegative.begin(), nonnegative.end()), nonnegative.end());

  thread_local std::map<std::vector<Index>, Solution> remembered;
  if (const auto found = remembered.find(nonnegative); found != remembered.end()) {
    return found->second;
  }
  if (remembered.size() >= kMostRemembered) remembered.clear();
  Solution solution = solve_afresh(nonnegative);
  remembered.emplace(std::move(nonnegative), solution);
  return solution;
}

}  // namespace dojo

#include "core/analysis/linearise.h"

#include <algorithm>

namespace dojo {
namespace {

using Conjunction = std::vector<Index>;

/// Beyond this, products of variables are left opaque: relating them takes a choice for each pair.
constexpr std::size_t kMostRelatedProducts = 8;

class Lineariser {
 public:
  LinearSystem run(const Conjunction& nonnegative) {
    system_.rows = rows(nonnegative);
    // Defining an atom may mention new ones, so the list grows as it is walked.
    for (std::size_t next = 0; next < atoms_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      define(Atom(atoms_[next]), nonnegative);
    }
    for (const auto& [factor, cofactors] : std::map(products_)) {
      relate_products(factor, cofactors);
    }
    return std::move(system_);
  }

 private:
  std::size_t column(const std::vector<Atom>& factors) {
    const auto [place, is_new] = system_.columns.emplace(factors, system_.columns.size() + 1);
    if (is_new && factors.size() == 1) atoms_.push_back(factors.front());
    if (is_new && factors.size() > 1) note_product(factors);
    return place->second;
  }

  void note_product(const std::vector<Atom>& factors) {
    for (std::size_t which = 0; which < factors.size(); ++which) {
      std::vector<Atom> others = factors;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(which));
      column({factors[which]});
      column(others);
      products_[Index(Term{others, 1})].insert(Index(factors[which]));
    }
  }

  Rows rows(const Conjunction& nonnegative) {
    Rows result;
    for (const Index& index : nonnegative) {
      Row& row = result.emplace_back(Row{index.constant_term()});
      for (const Term& term : index.terms()) {
        const std::size_t place = column(term.factors);
        row.resize(std::max(row.size(), place + 1));
        row[place] = term.coefficient;
      }
    }
    return result;
  }

  void require(const Conjunction& nonnegative) {
    std::ranges::move(rows(nonnegative), std::back_inserter(system_.rows));
  }

  void require_one_of(const std::vector<Conjunction>& alternatives) {
    std::vector<Rows> choice;
    choice.reserve(alternatives.size());
    for (const Conjunction& alternative : alternatives) {
      choice.push_back(rows(alternative));
    }
    system_.choices.push_back(std::move(choice));
  }

  void define(const Atom& atom, const Conjunction& given) {
    if (atom->kind == AtomKind::Min || atom->kind == AtomKind::Max) {
      define_extreme(atom);
    } else if (atom->kind == AtomKind::Quotient || atom->kind == AtomKind::Remainder) {
      define_division(atom, given);
    }
  }

  void define_extreme(const Atom& atom) {
    const int sign = atom->kind == AtomKind::Min ? 1 : -1;
    std::vector<Conjunction> reached;
    for (const Index& operand : atom->operands) {
      const Index slack = (operand - Index(atom)) * sign;
      require({slack});
      reached.push_back({-slack});
    }
    require_one_of(reached);
  }

  void define_division(const Atom& atom, const Conjunction& given) {
    const Index& a = atom->operands[0];
    const Index& b = atom->operands[1];
    const bool is_quotient = atom->kind == AtomKind::Quotient;
    const Index quotient = is_quotient ? Index(atom) : floor_div(a, b);
    const Index rest = a - (b * quotient);
    const Index error = is_quotient ? Index() : Index(atom) - rest;
    if (b.as_constant()) {
      require(is_quotient ? Conjunction{rest, b - 1 - rest} : Conjunction{error, -error});
      return;
    }
    require_one_of({{b - 1, rest, b - 1 - rest, error, -error}, {-b}});
    products_[b].insert(quotient);
    // Where `a < b * n` is given, relating `b * n` to `b * quotient` shows that `quotient < n`.
    for (const Index& constraint : given) {
      const auto limit = divide_exactly(constraint + a + 1, b);
      if (limit) products_[b].insert(*limit);
    }
  }

  /// Multiplying by a non-negative factor keeps order, and widens each gap to at least the factor.
  void relate_products(const Index& factor, std::set<Index> cofactors) {
    if (cofactors.size() > kMostRelatedProducts) return;
    cofactors.insert(0);
    for (auto x = cofactors.begin(); x != cofactors.end(); ++x) {
      for (auto y = std::next(x); y != cofactors.end(); ++y) {
        const Index gap = *x - *y;
        const Index scaled = factor * gap;
        require_one_of({{gap, -gap, scaled, -scaled},
                        {gap - 1, scaled - factor},
                        {-gap - 1, -scaled - factor},
                        {-factor - 1}});
      }
    }
  }

  LinearSystem system_;
  std::vector<Atom> atoms_;
  /// For each factor, what it is multiplied by.
  std::map<Index, std::set<Index>> products_;
};

}  // namespace

LinearSystem linearise(const std::vector<Index>& nonnegative) {
  return Lineariser().run(nonnegative);
}

}  // namespace dojo

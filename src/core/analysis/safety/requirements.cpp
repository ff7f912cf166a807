#include "core/analysis/safety/requirements.h"

#include <algorithm>
#include <random>
#include <tuple>

#include "core/analysis/safety/wording.h"

namespace dojo::safety {
namespace {

constexpr int kGuesses = 48;

bool overlap(const Names& a, const Names& b) {
  return std::ranges::any_of(a, [&](const std::string& name) { return b.contains(name); });
}

/// The sizes in `names`, and those inside the terms that they name.
Names sizes_behind(const Names& names, const Substitution& terms) {
  Names sizes;
  for (const std::string& name : names) {
    sizes.merge(variables_of(substitute(Index::variable(name), terms)));
  }
  return sizes;
}

Names variables_in(const Piece& piece) {
  Names names;
  for (const Constraint& constraint : piece) {
    names.merge(variables_of(constraint.index));
  }
  return names;
}

bool is_product_of_sizes(const Index& term) {
  return std::ranges::all_of(term.terms().front().factors,
                             [](const Atom& atom) { return atom->kind == AtomKind::Variable; });
}

}  // namespace

Requirements::Requirements(const Program& program, Translator& translator)
    : translator_(translator), convex_(translator.everything()) {
  const auto add = [&](const auto& translate) {
    translator.renew_allowance();
    try {
      const Set set = translate().set;
      if (isl_set_n_basic_set(set.get()) > 1) {
        alternatives_.push_back(set);
      } else {
        convex_ = convex_ & set;
      }
    } catch (const TooHard&) {  // NOLINT(bugprone-empty-catch): knowing less is safe.
    }
  };
  std::set<Index> nonnegative;
  for (const std::string& size : translator.sizes()) {
    nonnegative.insert(Index::variable(size));
  }
  for (const Parameter& parameter : program.parameters) {
    nonnegative.insert(parameter.buffer.shape.begin(), parameter.buffer.shape.end());
  }
  for (const Index& index : nonnegative) {
    add([&] { return translator.nonnegative(index); });
  }
  for (const Expr& requirement : program.requirements) {
    add([&] { return translator.where(requirement); });
  }
}

/// Each condition with an `or` multiplies the work, so those about other sizes are left out.
Set Requirements::accepted_part(const Set& set) const {
  const Substitution& terms = translator_.named_terms();
  const Names sizes = sizes_behind(set.names(), terms);
  Set part = set & convex_;
  if (part.is_empty()) return part;
  for (const Set& alternatives : alternatives_) {
    if (overlap(sizes_behind(alternatives.names(), terms), sizes)) part = part & alternatives;
  }
  for (const Piece& piece : forbidden_) {
    if (piece.size() == 1 || overlap(variables_in(piece), sizes)) part = part & complement(piece);
  }
  return with_laws_of_products(part);
}

Set Requirements::complement(const Piece& piece) const {
  return translator_.everything() - translator_.where(piece).set;
}

/// A product of sizes is 0 if a factor is, and otherwise no less than any factor.
Set Requirements::with_laws_of_products(Set set) const {
  const Substitution terms = translator_.named_terms();
  for (const std::string& name : set.names()) {
    const auto found = terms.find(name);
    if (found == terms.end() || !is_product_of_sizes(found->second)) continue;
    const Index& product = found->second;
    Set zero = translator_.nothing();
    Set positive = translator_.everything();
    for (const Atom& atom : product.terms().front().factors) {
      const Index factor(atom);
      zero = zero | translator_.where({{factor, true}, {product, true}}).set;
      positive = positive & translator_.where({{factor - 1}, {product - factor}}).set;
    }
    set = set & (zero | positive);
  }
  return set;
}

bool Requirements::exclude(const Set& set) const { return accepted_part(set).is_empty(); }

/// Guesses the sizes inside named terms, until the set has a point at the terms' true values.
std::optional<Set> Requirements::with_true_terms(const Set& set) const {
  Substitution terms = translator_.named_terms();
  const Names names = set.names();
  std::erase_if(terms, [&](const auto& term) { return !names.contains(term.first); });
  if (terms.empty()) return set;
  std::minstd_rand random;  // NOLINT(cert-msc*): the same guesses on every run.
  for (int guess = 0; guess < kGuesses; ++guess) {
    Sizes values;
    Set narrowed = set;
    for (const auto& [name, term] : terms) {
      for (const std::string& size : variables_of(term)) {
        const auto value = static_cast<std::int64_t>(random() % (2 + guess * guess / 16));
        if (!values.emplace(size, value).second) continue;
        narrowed = narrowed & translator_.equal(Index::variable(size), value).set;
      }
      const auto value = evaluate(term, values);
      narrowed = value ? narrowed & translator_.equal(term, *value).set : translator_.nothing();
    }
    if (!narrowed.is_empty()) return narrowed;
  }
  return std::nullopt;
}

std::optional<Sizes> Requirements::example(const Set& set,
                                           const std::vector<std::string>& indices) const {
  const Set accepted = accepted_part(set);
  if (accepted.is_empty()) return std::nullopt;
  std::optional<Set> points = with_true_terms(accepted);
  if (!points) return std::nullopt;
  std::vector<std::string> names(translator_.sizes().begin(), translator_.sizes().end());
  names.insert(names.end(), indices.begin(), indices.end());
  Sizes values;
  for (const std::string& name : names) {
    values[name] = points->plainest_value(name);
    points = *points & translator_.equal(Index::variable(name), values[name]).set;
  }
  return values;
}

void Requirements::forbid(const Set& set) {
  for (Piece& piece : translator_.sizes_of(set).pieces()) {
    for (Constraint& constraint : piece) {
      constraint.index = substitute(constraint.index, translator_.named_terms());
    }
    if (exclude(translator_.where(piece).set)) continue;
    // The simplest constraints come first, as they most often only say that a loop is not empty.
    std::ranges::sort(piece, {}, [](const Constraint& constraint) {
      return std::tuple(constraint.index.terms().size(), constraint.index, constraint.is_equality);
    });
    forbidden_.push_back(piece);
    shorten(forbidden_.size() - 1);
  }
}

/// Drops each constraint without which the piece forbids nothing new.
void Requirements::shorten(std::size_t position) {
  Piece& piece = forbidden_[position];
  for (std::size_t i = 0; i < piece.size() && piece.size() > 1;) {
    Piece shorter = piece;
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(i));
    if (exclude(translator_.where(shorter).set)) {
      piece = shorter;
    } else {
      ++i;
    }
  }
}

std::vector<Expr> Requirements::added() {
  // Each piece in turn is taken from the front, and goes to the back unless the others cover it.
  for (std::size_t left = forbidden_.size(); left > 0; --left) {
    translator_.renew_allowance();
    std::optional<Piece> piece = forbidden_.front();
    forbidden_.erase(forbidden_.begin());
    try {
      if (exclude(translator_.where(*piece).set)) continue;
      forbidden_.push_back(*std::exchange(piece, std::nullopt));
      shorten(forbidden_.size() - 1);
    } catch (const TooHard&) {
      if (piece) forbidden_.push_back(*piece);
    }
  }
  return conditions_against(forbidden_);
}

}  // namespace dojo::safety

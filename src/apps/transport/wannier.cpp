#include "apps/transport/wannier.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo::transport {
namespace {

using LatticeVector = std::array<std::int64_t, 3>;
using Lattice = std::map<LatticeVector, Array>;

constexpr std::int64_t kFarthestCell = 1000;
constexpr std::int64_t kMostOrbitals = 1 << 15;
/// The file has six decimals.
constexpr double kRoundingInFile = 1e-5;

/// The numbers of a file, after its first line.
class Numbers {
 public:
  explicit Numbers(const std::filesystem::path& path) : path_(path), text_(read_file(path)) {
    position_ = std::min(text_.find_first_of("\r\n"), text_.size());
  }

  std::int64_t bytes() const { return std::ssize(text_); }

  std::int64_t whole(std::string_view what, std::int64_t least, std::int64_t most) {
    const std::string word = next_word(what);
    std::int64_t value = 0;
    if (!parse(word, value) || value < least || value > most)
      fail_here(
          fmt::format("expected {}, from {} to {}, not {}", what, least, most, in_quotes(word)));
    return value;
  }

  double real() {
    const std::string word = next_word("a matrix element");
    std::string spelling = word;
    // Fortran may write 1.5D-3.
    std::ranges::replace_if(
        spelling, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    double value = 0;
    if (!parse(spelling, value) || !std::isfinite(value))
      fail_here("expected a matrix element, not " + in_quotes(word));
    return value;
  }

  void expect_end() {
    skip_spaces();
    if (position_ < text_.size()) fail_here("there are more elements than the heading announces");
  }

  [[noreturn]] void fail_here(const std::string& message) const {
    const auto line = 1 + std::ranges::count(std::string_view(text_).substr(0, position_), '\n');
    fail("{}:{}: error: {}", path_.string(), line, message);
  }

 private:
  static constexpr std::string_view kSpaces = " \t\r\n";

  template <class Number>
  static bool parse(std::string_view word, Number& value) {
    if (word.starts_with('+')) word.remove_prefix(1);
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    return error == std::errc() && end == word.data() + word.size();
  }

  void skip_spaces() {
    position_ = std::min(text_.find_first_not_of(kSpaces, position_), text_.size());
  }

  std::string next_word(std::string_view what) {
    skip_spaces();
    if (position_ == text_.size()) fail_here(fmt::format("the file ends before {}", what));
    const std::size_t start = position_;
    position_ = std::min(text_.find_first_of(kSpaces, start), text_.size());
    return text_.substr(start, position_ - start);
  }

  std::filesystem::path path_;
  std::string text_;
  std::size_t position_ = 0;
};

LatticeVector read_lattice_vector(Numbers& numbers) {
  LatticeVector vector{};
  for (std::int64_t& part : vector) {
    part = numbers.whole("a part of a lattice vector", -kFarthestCell, kFarthestCell);
  }
  return vector;
}

void read_cell(Numbers& numbers, std::int64_t orbitals, double degeneracy, Lattice& lattice) {
  const Array matrix(Type::C128, {orbitals, orbitals});
  std::vector<bool> is_given(matrix.count());
  for (std::int64_t line = 0; line < matrix.count(); ++line) {
    const LatticeVector vector = read_lattice_vector(numbers);
    if (line == 0 && !lattice.emplace(vector, matrix).second)
      numbers.fail_here("this lattice vector has all its elements already");
    const auto cell = lattice.find(vector);
    if (cell == lattice.end() || cell->second.data() != matrix.data())
      numbers.fail_here("the lattice vector before this one lacks some of its elements");
    const std::int64_t row = numbers.whole("an orbital", 1, orbitals) - 1;
    const std::int64_t at = (row * orbitals) + numbers.whole("an orbital", 1, orbitals) - 1;
    if (is_given[at]) numbers.fail_here("this element is given twice");
    is_given[at] = true;
    const double real = numbers.real();
    complexes(matrix)[at] = Complex(real, numbers.real()) / degeneracy;
  }
}

Lattice read_lattice(const std::filesystem::path& path) {
  Numbers numbers(path);
  const std::int64_t orbitals = numbers.whole("the number of orbitals", 1, kMostOrbitals);
  const std::int64_t cells = numbers.whole("the number of lattice vectors", 1, 1'000'000);
  if (cells * orbitals * orbitals > numbers.bytes()) {
    numbers.fail_here(fmt::format("the file is too short for {} lattice vectors of {} orbitals",
                                  cells, orbitals));
  }
  std::vector<double> degeneracies(cells);
  for (double& degeneracy : degeneracies) {
    degeneracy = static_cast<double>(numbers.whole("a degeneracy", 1, 1'000'000));
  }
  Lattice lattice;
  for (const double degeneracy : degeneracies) {
    read_cell(numbers, orbitals, degeneracy, lattice);
  }
  numbers.expect_end();
  return lattice;
}

void require_hermitian(const std::filesystem::path& path, const Lattice& lattice) {
  for (const auto& [vector, matrix] : lattice) {
    const auto opposite = lattice.find({-vector[0], -vector[1], -vector[2]});
    const std::int64_t size = matrix.shape()[0];
    for (std::int64_t at = 0; at < matrix.count(); ++at) {
      const std::int64_t row = at / size;
      const std::int64_t column = at % size;
      const Complex mirror =
          opposite == lattice.end() ? 0 : complexes(opposite->second)[(column * size) + row];
      if (std::abs(complexes(matrix)[at] - std::conj(mirror)) <= kRoundingInFile) continue;
      fail("{} is not Hermitian: element {} {} at {} is not the conjugate of {} {} at its opposite",
           path.string(), row + 1, column + 1, bracketed(vector), column + 1, row + 1);
    }
  }
}

bool is_zero(const Array& matrix) {
  return std::ranges::all_of(reals(matrix), [](double part) { return part == 0; });
}

std::int64_t only_axis(const std::filesystem::path& path, const Lattice& lattice) {
  std::optional<std::int64_t> found;
  for (const auto& [vector, matrix] : lattice) {
    for (std::int64_t axis = 0; axis < 3; ++axis) {
      if (vector[axis] == 0 || is_zero(matrix)) continue;
      if (found && found != axis) {
        fail(
            "{} couples cells along several lattice vectors; choose one with axis = 1, 2 or 3 "
            "in a TOML file",
            path.string());
      }
      found = axis;
    }
  }
  return found.value_or(0);
}

}  // namespace

std::int64_t Hoppings::reach() const {
  std::int64_t farthest = 1;
  for (const auto& [distance, matrix] : by_distance) {
    if (!is_zero(matrix)) farthest = std::max(farthest, distance);
  }
  return farthest;
}

Array Hoppings::block(std::int64_t cells, std::int64_t apart) const {
  Array result = Array::zeros(Type::C128, {cells * orbitals, cells * orbitals});
  for (std::int64_t from = 0; from < cells; ++from) {
    const Array rows = rows_of(result, Range{0, orbitals}.shifted(from * orbitals));
    for (const auto& [distance, matrix] : by_distance) {
      const std::int64_t to = from + distance - (apart * cells);
      if (distance <= cells && 0 <= to && to < cells) set_columns(rows, to * orbitals, matrix);
    }
  }
  return result;
}

Hoppings read_wannier(const std::filesystem::path& path, std::optional<std::int64_t> axis) {
  const Lattice lattice = read_lattice(path);
  require_hermitian(path, lattice);
  const std::int64_t along = axis ? *axis : only_axis(path, lattice);
  Hoppings hoppings{.orbitals = lattice.begin()->second.shape()[0]};
  for (const auto& [vector, matrix] : lattice) {
    const auto [total, is_new] = hoppings.by_distance.emplace(vector[along], matrix);
    if (is_new) continue;
    std::ranges::transform(reals(matrix), reals(total->second), reals(total->second).begin(),
                           std::plus());
  }
  return hoppings;
}

}  // namespace dojo::transport

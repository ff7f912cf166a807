// Linear programs with some whole variables, solved by CBC.
#pragma once

#include <map>
#include <optional>
#include <vector>

namespace dojo::grad {

class IntegerProgram {
 public:
  /// A coefficient for each variable.
  using Sum = std::map<int, double>;

  /// A variable that is 0 or 1, and one that is anything from 0 up. The total cost is minimised.
  int add_choice(double cost = 0);
  int add_amount(double cost = 0);
  void require_at_most(const Sum& sum, double limit);
  void require_at_least(Sum sum, double limit);

  /// The variables' values, or nothing if no solution was found. A very large program may get one
  /// that is not the best.
  std::optional<std::vector<double>> solve() const;

 private:
  struct Variable {
    double cost = 0;
    bool is_choice = false;
  };

  std::vector<Variable> variables_;
  std::vector<std::pair<Sum, double>> rows_;
};

}  // namespace dojo::grad

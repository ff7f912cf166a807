#include "core/grad/integer_program.h"

#include <Cbc_C_Interface.h>

#include <limits>
#include <memory>
#include <mutex>

namespace dojo::grad {

int IntegerProgram::add_choice(double cost) {
  variables_.push_back({cost, true});
  return static_cast<int>(variables_.size()) - 1;
}

int IntegerProgram::add_amount(double cost) {
  variables_.push_back({cost, false});
  return static_cast<int>(variables_.size()) - 1;
}

void IntegerProgram::require_at_most(const Sum& sum, double limit) {
  rows_.emplace_back(sum, limit);
}

void IntegerProgram::require_at_least(Sum sum, double limit) {
  for (auto& [variable, coefficient] : sum) {
    coefficient = -coefficient;
  }
  require_at_most(sum, -limit);
}

std::optional<std::vector<double>> IntegerProgram::solve() const {
  // CBC keeps some of its state in globals.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::unique_ptr<Cbc_Model, void (*)(Cbc_Model*)> model(Cbc_newModel(), Cbc_deleteModel);
  for (const auto& [cost, is_choice] : variables_) {
    Cbc_addCol(model.get(), "", 0, is_choice ? 1 : std::numeric_limits<double>::max(), cost,
               is_choice ? 1 : 0, 0, nullptr, nullptr);
  }
  for (const auto& [sum, limit] : rows_) {
    std::vector<int> columns;
    std::vector<double> coefficients;
    for (const auto& [variable, coefficient] : sum) {
      if (coefficient == 0) continue;
      columns.push_back(variable);
      coefficients.push_back(coefficient);
    }
    if (columns.empty() && limit < 0) return std::nullopt;
    if (columns.empty()) continue;
    Cbc_addRow(model.get(), "", static_cast<int>(columns.size()), columns.data(),
               coefficients.data(), 'L', limit);
  }
  Cbc_setLogLevel(model.get(), 0);
  // Counting nodes, unlike seconds, gives the same plan on every machine.
  Cbc_setParameter(model.get(), "maxNodes", "2000");
  Cbc_solve(model.get());
  const double* const best = Cbc_bestSolution(model.get());
  if (best == nullptr) return std::nullopt;
  return std::vector(best, best + variables_.size());
}

}  // namespace dojo::grad

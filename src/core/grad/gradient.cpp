#include "core/grad/gradient.h"

#include <algorithm>

#include "core/grad/activity.h"
#include "core/grad/discarding.h"
#include "core/grad/interface.h"
#include "core/grad/normalise.h"
#include "core/grad/ruled_calls.h"
#include "core/grad/survey.h"
#include "core/grad/tidy.h"
#include "core/grad/versions.h"

namespace dojo::grad {

Differentiator::Differentiator(const Program& program, const std::vector<std::string>& wrt,
                               bool returns_value)
    : draft_(program) {
  const Interface interface = interface_of(with_rules_in_place(program), wrt, returns_value);
  gradient_ = interface.program;
  subject_.ruled_calls = std::exchange(gradient_.ruled_calls, {});
  draft_ = Draft(gradient_);
  Names inputs(wrt.begin(), wrt.end());
  Names outputs;
  for (const auto& [output, seed] : interface.seeds) {
    outputs.insert(output);
  }
  const Block body = with_versions(std::exchange(gradient_.body, {}), draft_);
  subject_.facts = Facts(gradient_);
  const auto active_in = [&](const Block& block) {
    return active_buffers(block, inputs, outputs, subject_.ruled_calls);
  };
  subject_.body = normalised(body, active_in(body), subject_.facts, draft_);

  add_slopes(active_in(subject_.body), interface.slopes);
  for (const auto& [output, seed] : interface.seeds) {
    if (subject_.slopes.contains(output)) add_seed(subject_.slopes.at(output), seed);
  }
  subject_.adjoints =
      adjoints_of(without_ruled_calls(subject_.body), subject_.slopes, subject_.facts, draft_);
  subject_.recipes = recipes_of(subject_.body, subject_.facts);
}

void Differentiator::add_seed(const Buffer& output, const std::string& name) {
  Assign sum = *draft_.copy({name}, element(output), output.shape).as<Assign>();
  sum.accumulate = Reduction::Sum;
  subject_.seeding.push_back(Stmt::make(sum));
}

/// A narrow slope is added up in its compute type, and rounded once.
void Differentiator::add_slopes(const Names& active, const std::map<std::string, Buffer>& wanted) {
  for (const auto& [name, result] : wanted) {
    Buffer slope = result;
    if (result.type != compute_type(result.type)) {
      slope = draft_.add(result.name + ".wide", compute_type(result.type), result.shape);
      clearing_.push_back(declare(slope, {}));
      finishing_.push_back(draft_.copy(element(slope), element(result), result.shape));
    }
    clearing_.push_back(draft_.zero_fill(slope));
    if (active.contains(name)) subject_.slopes[name] = slope;
  }
  for (const std::string& name : active) {
    if (wanted.contains(name)) continue;
    const Buffer buffer = draft_.buffer(name);
    subject_.slopes[name] = draft_.add("d_" + name, compute_type(buffer.type), buffer.shape);
  }
}

Names Differentiator::results() const {
  Names names;
  for (const Parameter& parameter : gradient_.parameters) {
    if (parameter.role == Role::Result) names.insert(parameter.buffer.name);
  }
  return names;
}

Program Differentiator::gradient(Plan plan) const {
  for (const auto& [name, recipe] : subject_.recipes) {
    if (recipe.must_be_remade) plan.remade.insert(name);
  }
  Draft draft = draft_;
  const Passes passes = sweep(subject_, plan, draft);
  Block body = passes.forward;
  for (const Block* part : {&clearing_, &passes.backward, &finishing_}) {
    append(body, *part);
  }
  if (plan.guards == Guards::Dropped) body = without_guards(body);
  Program program = gradient_;
  program.body =
      with_default_names(with_plain_contractions(tidied(body, results()), subject_.facts, draft));
  return program;
}

Ledger Differentiator::ledger(const Sizes& sizes) const {
  Names needed = results();
  needed.merge(buffers_read(finishing_));
  return survey(subject_, draft_, needed, sizes);
}

}  // namespace dojo::grad

#include "apps/training/step.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/training/recompute.h"
#include "dojo/model.h"

namespace dojo::training {
namespace {

using language::Line;
using language::reshaping;
using language::Role;

constexpr std::string_view kRules =
#include "rules.dojo.inc"
    ;
constexpr std::string_view kStepKernels =
#include "step.dojo.inc"
    ;

constexpr const char* kSeed = "d_features";
constexpr const char* kHeadSlope = "loss.d_head";
constexpr const char* kSquares = "gradient.squares";

Outline::Shape as_matrix(const Outline::Shape& shape) {
  return shape.size() == 1 ? Outline::Shape{"1", shape[0]} : shape;
}

class StepWriter {
 public:
  StepWriter(const Trunk& trunk, const StepRequest& request)
      : trunk_(trunk), request_(request), values_(language::values_of(trunk.outline)) {}

  Outline run() {
    Outline gradient = differentiated();
    step_ = {.name = trunk_.outline.name + "_step",
             .kernels = fmt::format("{}\n{}\n{}\n{}", gradient.kernels, loss_kernels(),
                                    kStepKernels, request_.optimiser->text),
             .conditions = gradient.conditions};
    add_parameters();
    take_results(gradient);
    const auto reads_seed = [](const Line& line) {
      return std::ranges::count(line.arguments, kSeed) > 0;
    };
    const auto turn = std::ranges::find_if(gradient.lines, reads_seed);
    const std::vector<Line> forward(gradient.lines.begin(), turn);
    step_.lines.insert(step_.lines.end(), forward.begin(), forward.end());
    add_loss();
    const std::span recomputed = std::span(trunk_.seams).first(request_.recomputed + 1);
    for (const Line& line : with_recomputation(forward, {turn, gradient.lines.end()}, recomputed)) {
      add_backward(line);
    }
    step_.lines.push_back({"clipping", {kSquares, "most_norm"}, {{"gradient.norm"}, {"clip"}}});
    for (const Learner& learner : request_.learners) {
      add_update(learner);
    }
    return step_;
  }

 private:
  bool is_only_head(const Learner& learner) const {
    const auto reads_it = [&](const Line& line) {
      return std::ranges::count(line.arguments, learner.weight) > 0;
    };
    return learner.weight == trunk_.head.name &&
           std::ranges::none_of(trunk_.outline.lines, reads_it);
  }

  Outline differentiated() {
    std::vector<std::string> wrt;
    for (const Learner& learner : request_.learners) {
      if (is_only_head(learner)) {
        finished_by_[kHeadSlope] = &learner;
      } else {
        wrt.push_back(learner.weight);
        in_trunk_.push_back(&learner);
      }
    }
    const GradientHints hints{.rules = std::string(kRules), .has_finite_products = true};
    const Model model = Model::from_text(trunk_.outline.text());
    return model.gradient(wrt, /*returns_value=*/true, "", hints).outline();
  }

  /// A gradient ends with a line for each result, which only names a tensor.
  void take_results(Outline& gradient) {
    auto line = gradient.lines.end() - std::ssize(in_trunk_) - 1;
    const auto first = line;
    features_ = (line++)->arguments.front();
    for (const Learner* learner : in_trunk_) {
      finished_by_[(line++)->arguments.front()] = learner;
    }
    gradient.lines.erase(first, gradient.lines.end());
  }

  void add(const Outline::Value& value, Role role = Role::Input) {
    step_.parameters.push_back({value, role});
  }

  void add_parameters() {
    for (const auto& [size, value] : trunk_.sizes) {
      add(values_.at(size), Role::Size);
    }
    for (const Outline::Value& input :
         {values_.at("tokens"), values_.at("positions"), trunk_.by_row("targets", Type::I64),
          trunk_.by_row("shares", Type::F32)}) {
      add(input);
    }
    add({"done", {}, Type::I64});
    for (const char* scalar : {"rate", "outer_rate", "decay", "most_norm"}) {
      add({scalar});
    }
    add(trunk_.by_row("losses", Type::F32), Role::Result);
    add({"gradient.norm"}, Role::Result);
    for (const Learner& learner : request_.learners) {
      add_parameters(learner);
    }
  }

  void add_parameters(const Learner& learner) {
    const Outline::Value& weight = values_.at(learner.weight);
    const Outline::Shape shape = as_matrix(weight.shape);
    add({learner.matrix(), shape}, Role::State);
    step_.lines.push_back(reshaping(learner.matrix(), weight));
    for (const StateArray& array : learner.update->state) {
      add({learner.state(array), array.shape_for(shape[0], shape[1])}, Role::State);
    }
    if (!learner.is_pruned) return;
    add({learner.live(), shape, Type::Bool});
    add({learner.slope(), shape}, Role::Result);
  }

  void add_loss() {
    Line loss{"cross_entropy_with_slopes",
              {features_, trunk_.head.name, "targets", "shares"},
              {{"losses"}, {kSeed}, {kHeadSlope}}};
    if (request_.teacher_width > 0) {
      const std::string width = std::to_string(request_.teacher_width);
      add({"teacher.features", {trunk_.rows, width}});
      add({"teacher.head", {trunk_.head.shape[0], width}});
      loss.kernel = "distillation_with_slopes";
      loss.arguments.insert(loss.arguments.end(), {"teacher.features", "teacher.head"});
    }
    step_.lines.push_back({"no_squares", {}, {{kSquares}}});
    add_backward(loss);
  }

  /// A slope's squares are added as soon as it is whole, which has it computed then. Otherwise all
  /// that it is computed from would be held to the end.
  void add_backward(const Line& line) {
    step_.lines.push_back(line);
    for (const Outline::Value& result : line.results) {
      const auto found = finished_by_.find(result.name);
      if (found != finished_by_.end()) finish_slope(*found->second, result.name);
    }
  }

  static std::string gradient_of(const Learner& learner) { return learner.weight + ".gradient"; }

  void finish_slope(const Learner& learner, const std::string& slope) {
    const Outline::Value gradient{gradient_of(learner),
                                  as_matrix(values_.at(learner.weight).shape)};
    std::vector<Line>& lines = step_.lines;
    lines.push_back(reshaping(slope, gradient));
    if (learner.weight == trunk_.head.name && slope != kHeadSlope)
      lines.push_back({"add_slopes", {gradient.name, kHeadSlope}, {gradient}});
    if (learner.is_pruned) {
      lines.push_back(reshaping(gradient.name, {learner.slope(), gradient.shape}));
      lines.push_back({"live_part", {gradient.name, learner.live()}, {gradient}});
    }
    lines.push_back({"add_squares", {kSquares, gradient.name}});
  }

  void add_update(const Learner& learner) {
    const Update& update = *learner.update;
    const bool is_vector = values_.at(learner.weight).shape.size() == 1;
    Line line{.kernel = update.kernel, .arguments = {learner.matrix()}, .label = update.kernel};
    for (const StateArray& array : update.state) {
      line.arguments.push_back(learner.state(array));
    }
    line.arguments.insert(line.arguments.end(),
                          {gradient_of(learner), "clip", "done",
                           learner.is_inner ? "rate" : "outer_rate", is_vector ? "0" : "decay"});
    for (const double setting : {update.beta1, update.beta2, update.epsilon}) {
      line.arguments.push_back(fmt::format("{}", setting));
    }
    step_.lines.push_back(line);
    // Momentum, and an optimiser that mixes a matrix's elements, move dead ones too.
    if (learner.is_pruned)
      step_.lines.push_back({"clear_dead", {learner.matrix(), learner.live()}});
  }

  const Trunk& trunk_;
  const StepRequest& request_;
  std::map<std::string, Outline::Value> values_;
  std::vector<const Learner*> in_trunk_;
  /// By the tensor that is its slope.
  std::map<std::string, const Learner*> finished_by_;
  std::string features_;
  Outline step_;
};

}  // namespace

Outline step_of(const Trunk& trunk, const StepRequest& request) {
  return StepWriter(trunk, request).run();
}

}  // namespace dojo::training

#include "apps/training/student.h"

#include <algorithm>
#include <limits>

#include "apps/checkpoint/extents.h"
#include "apps/language/rotation.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::training {
namespace {

Array scalar_of(double value, Type type = Type::F32) {
  const Array array(type, {});
  array.set_real(0, value);
  return array;
}

NamedArrays joined(NamedArrays arrays, const NamedArrays& more) {
  arrays.insert(more.begin(), more.end());
  return arrays;
}

bool is_prunable(const language::NamedTensor& tensor, const Array& weight, const Recipe& recipe) {
  return tensor.layer && weight.shape().size() == 2 && weight.shape()[0] >= recipe.block_rows &&
         weight.shape()[1] >= recipe.block_columns;
}

void require_some_to_prune(const Decoder& decoder, const Recipe& recipe) {
  std::vector<std::string> names;
  for (const auto& [name, weight] : decoder.weights) {
    if (is_prunable(decoder.tensors.at(name), weight, recipe))
      names.push_back(decoder.tensors.at(name).name);
  }
  if (names.empty())
    fail("no matrix of the layers is as large as a block of {}x{}; give a smaller --block",
         recipe.block_rows, recipe.block_columns);
  for (const std::string& glob : recipe.pruned) {
    const auto matches = [&](const std::string& name) {
      return language::names_tensor(glob, name);
    };
    if (std::ranges::none_of(names, matches))
      fail("--only {} matches no matrix; the first is {}", in_quotes(glob), names.front());
  }
}

/// No less than the backward pass needs of each attention and MLP.
std::vector<std::int64_t> bytes_of_blocks(const Trunk& fixed) {
  std::vector<std::int64_t> bytes;
  for (const language::Line& line : fixed.outline.lines) {
    for (const Outline::Value& result : line.results) {
      if (std::ranges::count(fixed.seams, result.name) > 0) {
        bytes.push_back(0);
      } else if (!bytes.empty() && line.kernel != "reshape") {
        bytes.back() +=
            checkpoint::element_count(language::fixed_shape_of(result)) * byte_size(result.type);
      }
    }
  }
  bytes.pop_back();
  return bytes;
}

}  // namespace

Student::Student(Decoder decoder, const Recipe& recipe, const Schedule& schedule)
    : decoder_(std::move(decoder)),
      recipe_(recipe),
      schedule_(schedule),
      request_{.optimiser = &optimiser_named(recipe.optimiser)} {
  if (schedule.pruning) require_some_to_prune(decoder_, recipe);
  for (const auto& [name, weight] : decoder_.weights) {
    add_learner(name, weight);
  }
  const double most_norm = recipe.clip > 0 ? recipe.clip : std::numeric_limits<float>::max();
  arguments_.insert({{"decay", scalar_of(recipe.weight_decay)},
                     {"most_norm", scalar_of(most_norm)},
                     {"gradient.norm", scalar_of(0)}});
}

void Student::add_learner(const std::string& name, const Array& weight) {
  const language::NamedTensor& tensor = decoder_.tensors.at(name);
  const bool is_vector = weight.shape().size() == 1;
  const Array matrix = is_vector ? weight.reshaped({1, weight.count()}) : weight;
  const Optimiser& optimiser = *request_.optimiser;
  Learner learner{.weight = name, .is_inner = tensor.layer && !is_vector};
  learner.update = learner.is_inner ? &optimiser.of_matrices : &optimiser.of_embeddings;
  if (is_vector) learner.update = &optimiser.of_vectors;
  if (learner.is_inner && recipe_.bits > 0) language::require_rotatable(tensor);

  arguments_[learner.matrix()] = matrix;
  for (const StateArray& array : learner.update->state) {
    state_[tensor.name + "." + array.name] = arguments_[learner.state(array)] =
        Array::zeros(Type::F32, array.shape_for(matrix.shape()[0], matrix.shape()[1]));
  }
  const auto names_it = [&](const std::string& glob) {
    return language::names_tensor(glob, tensor.name);
  };
  learner.is_pruned = schedule_.pruning && is_prunable(tensor, weight, recipe_) &&
                      (recipe_.pruned.empty() || std::ranges::any_of(recipe_.pruned, names_it));
  if (learner.is_pruned) {
    const Array live(Type::Bool, matrix.shape());
    std::fill_n(live.data(), live.bytes(), std::byte{1});
    state_[tensor.name + ".live"] = arguments_[learner.live()] = live;
    arguments_[learner.slope()] = Array(Type::F32, matrix.shape());
  }
  request_.learners.push_back(learner);
}

double Student::sparsity() const {
  double dead = 0;
  double all = 0;
  for (const Learner& learner : request_.learners) {
    if (!learner.is_pruned) continue;
    const std::string_view live = arguments_.at(learner.live()).view();
    dead += static_cast<double>(std::ranges::count(live, 0));
    all += static_cast<double>(live.size());
  }
  return all > 0 ? dead / all : 0;
}

void Student::compile(const std::optional<Decoder>& teacher) {
  if (teacher) {
    const Trunk taught = trunk_of(*teacher, shape(), 0, sizing_for(*teacher, shape(), false));
    teacher_.emplace(taught.outline, taught.sizes, recipe_.options);
    request_.teacher_width = teacher->architecture.width;
    teacher_arguments_ = teacher->weights;
    teacher_arguments_[kFeatures] = arguments_["teacher.features"] =
        Array(Type::F32, {shape().rows(), request_.teacher_width});
    arguments_["teacher.head"] = teacher->weights.at(teacher->head());
  }
  const language::Sizing sizing = sizing_for(decoder_, shape(), recipe_.bits > 0);
  const Trunk trunk = trunk_of(decoder_, shape(), recipe_.bits, sizing);
  if (recipe_.memory) {
    compile_within(*recipe_.memory, trunk);
  } else {
    compile_step(trunk);
  }
  losses_.emplace(with_losses(trunk), trunk.sizes, recipe_.options);
}

std::vector<std::string> Student::warnings() const {
  std::vector<std::string> warnings = step_->warnings();
  // How far bf16 moves an update of random weights says nothing of a run.
  std::erase_if(warnings, [](const std::string& warning) {
    return warning.find("rounding to bf16 moves") != std::string::npos;
  });
  return warnings;
}

void Student::compile_step(const Trunk& trunk) {
  step_.emplace(step_of(trunk, request_), trunk.sizes, recipe_.options);
}

/// Only a built library knows its workspace. What the smallest leaves free goes to the last blocks.
void Student::compile_within(std::int64_t limit, const Trunk& trunk) {
  const auto bytes_with = [&](std::size_t recomputed) {
    if (!step_ || recomputed != request_.recomputed) {
      request_.recomputed = recomputed;
      compile_step(trunk);
    }
    return static_cast<std::int64_t>(workspace_bytes());
  };
  std::vector<std::int64_t> blocks =
      bytes_of_blocks(trunk_of(decoder_, shape(), recipe_.bits, language::Sizing::Fixed));
  const std::size_t all = blocks.size();
  const std::int64_t least = bytes_with(all);
  if (least > limit) {
    fail(
        "a step cannot be made to fit in {}; the least that it can take is {}, or less with a "
        "smaller --batch",
        bytes_text(static_cast<double>(limit)), bytes_text(static_cast<double>(least)));
  }
  for (std::int64_t room = limit - least; !blocks.empty() && blocks.back() <= room;) {
    room -= blocks.back();
    blocks.pop_back();
  }
  if (bytes_with(blocks.size()) > limit) bytes_with(all);
}

double Student::learn(const Batch& batch, std::int64_t done) {
  if (teacher_) (*teacher_)(joined(teacher_arguments_, batch.arrays()));
  const double share = schedule_.share_after(done);
  arguments_["done"] = scalar_of(static_cast<double>(done), Type::I64);
  arguments_["rate"] = scalar_of(share * schedule_.rate);
  arguments_["outer_rate"] = scalar_of(share * schedule_.outer_rate);
  (*step_)(joined(arguments_, batch.arrays()));
  if (schedule_.pruning && schedule_.pruning->refreshes_after(done + 1)) {
    const auto tensor = [&](const std::string& name) {
      return language::tensor_of(arguments_.at(name));
    };
    for (const Learner& learner : request_.learners) {
      if (learner.is_pruned)
        schedule_.pruning->refresh(done + 1, tensor(learner.matrix()), tensor(learner.slope()),
                                   tensor(learner.live()));
    }
  }
  return arguments_.at("gradient.norm").real(0);
}

void Student::evaluate(const Batch& batch) const {
  (*losses_)(joined(decoder_.weights, batch.arrays()));
}

}  // namespace dojo::training

#include "apps/language/stages.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/interruption.h"

namespace dojo::language {
namespace {

constexpr std::string_view kRoundRows = R"(
kernel round_rows(x: f32[N, K], highest: f32) -> y: f32[N, K]:
    step[n] = max(max[k](abs(x[n, k])), 1e-30) / highest
    y[n, k] = step[n] * round(x[n, k] / step[n])
)";

std::string stage_name(std::size_t number, std::size_t count, const Architecture& architecture) {
  if (number == 0) return "embeddings";
  if (number + 1 == count) return "head";
  return fmt::format("{}{}.{}", architecture.layer_prefix, (number - 1) / 2,
                     number % 2 == 1 ? "attention" : "mlp");
}

std::string weight_name(std::size_t number) { return fmt::format("weight{}", number); }
std::string result_name(std::size_t number) { return fmt::format("result{}", number); }

class StageCutter {
 public:
  StageCutter(const SequenceModel& model, const NamedTensors& tensors, int input_bits)
      : model_(model),
        values_(values_of(model.outline)),
        tensors_(tensors),
        input_bits_(input_bits) {}

  /// `results` gets the whole model's names for them.
  Outline cut(const std::string& from, const std::string& to, Stage& stage,
              std::vector<std::string>& results) {
    outline_ = {.name = "stage", .kernels = model_.outline.kernels};
    outline_.kernels += kRoundRows;
    names_.clear();
    for (const auto& [size, value] : model_.sizes) {
      outline_.parameters.push_back({values_.at(size), Role::Size});
    }
    take(from, "input", Role::Input);
    results = {to};
    for (const Line& line : lines_for(model_.outline.lines, {to}, {from})) {
      add_line(line, stage);
      if (!is_product(line)) continue;
      if (results.size() == 1 || results.back() != line.arguments[0]) {
        results.push_back(line.arguments[0]);
        stage.taps.emplace_back();
      }
      stage.taps.back().push_back(line.arguments[1]);
    }
    for (std::size_t number = 0; number < results.size(); ++number) {
      const Outline::Value result{result_name(number), values_.at(results[number]).shape};
      outline_.parameters.push_back({result, Role::Result});
      outline_.lines.push_back(reshaping(names_.at(results[number]), result));
    }
    return outline_;
  }

 private:
  void take(const std::string& name, const std::string& own_name, Role role) {
    Outline::Value value = values_.at(name);
    value.name = names_[name] = own_name;
    outline_.parameters.push_back({value, role});
  }

  void add_line(const Line& line, Stage& stage) {
    for (const std::string& argument : line.arguments) {
      if (names_.contains(argument)) continue;
      if (argument == "positions") take(argument, argument, Role::Input);
      if (!tensors_.contains(argument)) continue;
      take(argument, weight_name(stage.weights.size()), Role::Input);
      stage.weights.push_back(argument);
    }
    for (const Outline::Value& result : line.results) {
      const std::string name = fmt::format("value{}", names_.size());
      names_[result.name] = name;
    }
    Line own = renamed(line, names_);
    if (input_bits_ > 0 && is_product(line) && tensors_.at(line.arguments[1]).layer) {
      const std::string highest = std::to_string((1 << (input_bits_ - 1)) - 1);
      outline_.lines.push_back({"round_rows", {own.arguments[0], highest}, {{"rounded"}}});
      own.arguments[0] = "rounded";
    }
    outline_.lines.push_back(own);
  }

  const SequenceModel& model_;
  std::map<std::string, Outline::Value> values_;
  const NamedTensors& tensors_;
  int input_bits_;
  Outline outline_;
  Renaming names_;
};

}  // namespace

Stages::Stages(const Architecture& architecture, const NamedTensors& tensors, std::int64_t length,
               Options options, int input_bits)
    : options_(std::move(options)), positions_(positions_in({1, length})) {
  const SequenceModel model =
      over_whole_sequences(architecture, tensors, {1, length}, Sizing::Open);
  const std::map<std::string, Outline::Value> fixed =
      values_of(over_whole_sequences(architecture, tensors, {1, length}, Sizing::Fixed).outline);
  sizes_ = model.sizes;
  std::vector<std::string> cuts = model.seams;
  cuts.insert(cuts.begin(), "tokens");
  cuts.push_back(model.outline.lines.back().results.front().name);
  StageCutter cutter(model, tensors, input_bits);
  for (std::size_t number = 0; number + 1 < cuts.size(); ++number) {
    Part& part = parts_.emplace_back();
    part.stage.name = stage_name(number, cuts.size() - 1, architecture);
    std::vector<std::string> results;
    part.outline = cutter.cut(cuts[number], cuts[number + 1], part.stage, results);
    for (const std::string& result : results) {
      part.shapes.push_back(fixed_shape_of(fixed.at(result)));
    }
  }
}

Stages::Outputs Stages::run(std::size_t number, const NamedArrays& weights, const Array& input) {
  throw_if_interrupted();
  const Part& part = parts_[number];
  NamedArrays arrays{{"input", input}, {"positions", positions_}};
  for (std::size_t at = 0; at < part.stage.weights.size(); ++at) {
    arrays[weight_name(at)] = weights.at(part.stage.weights[at]);
  }
  std::vector<Array> results;
  for (const std::vector<std::int64_t>& shape : part.shapes) {
    const std::string name = result_name(results.size());
    arrays[name] = results.emplace_back(Type::F32, shape);
  }
  compiled_.try_emplace(part.outline.text(), part.outline, sizes_, options_).first->second(arrays);
  return {results.front(), {results.begin() + 1, results.end()}};
}

NamedArrays weights_of(const Stage& stage, const NamedTensors& tensors,
                       const checkpoint::Checkpoint& checkpoint) {
  NamedArrays weights;
  for (const std::string& name : stage.weights) {
    weights[name] = weight_values(checkpoint, tensors.at(name));
  }
  return weights;
}

}  // namespace dojo::language

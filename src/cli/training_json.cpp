#include "cli/json.h"

namespace dojo::cli {
namespace {

Json or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

Json matrix_errors_json(const language::MatrixReport& matrix) {
  Json json{{"name", matrix.name},
            {"bits", matrix.bits},
            {"final_error", matrix.final_error},
            {"kurtosis", matrix.weights.kurtosis},
            {"max_to_median", matrix.weights.max_to_median}};
  if (matrix.inputs) {
    json["input_kurtosis"] = matrix.inputs->kurtosis;
    json["input_max_to_median"] = matrix.inputs->max_to_median;
  }
  return json;
}

Json errors_json(const language::ErrorReport& report) {
  Json json{{"report_tokens", report.tokens}, {"final_error", report.final_error()}};
  if (report.predictions) {
    json["kl_divergence"] = report.predictions->divergence;
    json["loss_before"] = report.predictions->loss_before;
    json["loss_after"] = report.predictions->loss_after;
  }
  for (const language::StageReport& stage : report.stages) {
    Json matrices = Json::array();
    std::ranges::transform(stage.matrices, std::back_inserter(matrices), matrix_errors_json);
    json["layers"].push_back({{"name", stage.name},
                              {"inherited", stage.inherited},
                              {"new", stage.added},
                              {"interaction", stage.interaction},
                              {"total", stage.total},
                              {"gain", or_null(stage.gain)},
                              {"kurtosis", stage.outliers.kurtosis},
                              {"max_to_median", stage.outliers.max_to_median},
                              {"matrices", matrices}});
  }
  return json;
}

Json law_json(const scaling::LossLaw& law, const std::vector<double>& sizes) {
  Json json{{"group", law.group}, {"A", law.scale}, {"alpha", law.exponent}, {"E", law.floor}};
  for (std::size_t number = 0; number < law.precisions.size(); ++number) {
    const scaling::Precision& precision = law.precisions[number];
    Json predictions = Json::array();
    for (const double size : sizes) {
      predictions.push_back({{"parameters", size}, {"loss", law.loss_at(size, number)}});
    }
    json["precisions"].push_back({{"name", precision.name},
                                  {"efficiency", precision.efficiency},
                                  {"spread", or_null(precision.spread)},
                                  {"predictions", predictions}});
  }
  return json;
}

}  // namespace

void print_training_json(const training::Outcome& outcome, const std::string& folder) {
  const training::History& history = outcome.history;
  Json validations = Json::array();
  for (const auto& [step, loss] : history.validation_losses) {
    validations.push_back({{"step", step}, {"loss", loss}});
  }
  print_document({{"file", folder},
                  {"parameters", outcome.parameters},
                  {"steps", history.steps()},
                  {"resumed_after", outcome.resumed_after},
                  {"learning_rate", outcome.rate},
                  {"validation_loss", validations.back().at("loss")},
                  {"tokens_per_second", outcome.tokens_per_second},
                  {"workspace_bytes", outcome.workspace_bytes},
                  {"recomputed_blocks", outcome.recomputed_blocks},
                  {"sparsity", outcome.sparsity},
                  {"validations", validations},
                  {"losses", history.losses},
                  {"gradient_norms", history.gradient_norms},
                  {"step_seconds", outcome.step_seconds}});
}

void print_laws_json(const std::vector<scaling::LossLaw>& laws, const std::vector<double>& sizes) {
  Json document;
  for (const scaling::LossLaw& law : laws) {
    document["laws"].push_back(law_json(law, sizes));
  }
  print_document(document);
}

void print_quantised_checkpoint_json(const language::Quantised& report, const std::string& folder) {
  Json document{{"file", folder},
                {"matrices", report.matrices},
                {"calibration_tokens", report.calibration_tokens},
                {"bytes_before", report.bytes_before},
                {"bytes_after", report.bytes_after},
                {"wider", report.wider}};
  if (report.errors) document.update(errors_json(*report.errors));
  print_document(document);
}

}  // namespace dojo::cli

#include "apps/language/quantise.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "apps/checkpoint/extents.h"
#include "apps/checkpoint/grouped.h"
#include "apps/checkpoint/write.h"
#include "apps/language/calibration.h"
#include "apps/language/compensation.h"
#include "apps/language/error_analysis.h"
#include "apps/language/widths.h"
#include "support/cores.h"
#include "support/error.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/text.h"

namespace dojo::language {
namespace {

/// Gram matrices are gathered until they take so much, and then shared among threads.
constexpr std::size_t kMostGramBytes = std::size_t{256} << 20U;
/// Each holds several copies of a Gram matrix.
constexpr int kMostRoundingThreads = 4;
constexpr std::size_t kMostReportedWindows = 8;

Array rounded_by_rows(const Array& matrix, int bits) {
  const Array rounded = matrix.clone();
  const std::int64_t width = matrix.shape()[1];
  const auto highest = static_cast<float>((1 << (bits - 1)) - 1);
  for (std::int64_t number = 0; number < matrix.shape()[0]; ++number) {
    const std::span row(reinterpret_cast<float*>(rounded.data()) + (number * width), width);
    const auto [least, most] = std::ranges::minmax(row);
    const float step = std::max(-least, most) / highest;
    for (float& value : row) {
      value = step > 0 ? step * std::nearbyint(value / step) : 0;
    }
  }
  return rounded;
}

class Quantiser {
 public:
  Quantiser(const checkpoint::Checkpoint& checkpoint, const QuantiseRequest& request)
      : checkpoint_(checkpoint),
        request_(request),
        blueprint_(blueprint_of(checkpoint, request.settings)),
        widths_(checkpoint, blueprint_.tensors, request.settings) {
    widths_.keep(request.kept);
    widths_.widen(request.wider);
  }

  Quantised run() {
    require_possible();
    if (!request_.calibration.empty()) study(read_windows());
    for (const auto& [name, choice] : widths_.chosen()) {
      ++report_.matrices;
      const checkpoint::TensorInfo& info = choice.tensor.info;
      report_.bytes_before += checkpoint::element_count(info.shape) * bit_size(info.type) / 8;
      report_.bytes_after += written_bytes(info, choice.format);
    }
    report_.wider = widths_.widened();
    if (!request_.folder.empty()) {
      checkpoint::write_folder(
          checkpoint_, request_.folder, [&](const std::string& name) { return codes_of(name); },
          request_.force);
    }
    return report_;
  }

 private:
  void require_possible() const {
    const std::filesystem::path& folder = request_.folder;
    if (const int bits = blueprint_.architecture.trained_bits; bits > 0)
      fail("{} was trained for {} bits, and runs with them as it is", checkpoint_.name(), bits);
    if (request_.most_bytes && *request_.most_bytes < widths_.file_bytes())
      fail("the weights cannot be made to fit in {}; the least that they can take is {}",
           bytes_text(static_cast<double>(*request_.most_bytes)),
           bytes_text(static_cast<double>(widths_.file_bytes())));
    if (folder.empty()) return;
    if (folder.extension() == ".gguf" || folder.extension() == ".safetensors")
      fail("the result is a Hugging Face folder, so it should not be called {}", folder.string());
    checkpoint::check_destination(checkpoint_, folder, checkpoint::Producer::Quantize,
                                  request_.force);
  }

  std::vector<Array> read_windows() const {
    const std::string text = read_file(request_.calibration);
    try {
      return calibration_windows(checkpoint_, blueprint_, text);
    } catch (const Error& error) {
      fail("cannot calibrate on the text in {}: {}", request_.calibration.string(), error.what());
    }
  }

  void study(const std::vector<Array>& windows) {
    const auto stages_with = [&](int input_bits) {
      return Stages(blueprint_.architecture, blueprint_.tensors, windows.front().count(),
                    request_.settings.options, input_bits);
    };
    Stages exact = stages_with(0);
    if (request_.input_bits > 0) {
      Stages simulated = stages_with(request_.input_bits);
      return analyse(exact, simulated, windows);
    }
    calibrate(exact, windows);
    analyse(exact, exact, windows);
    if (!request_.most_bytes) return;
    const std::size_t widened = widths_.widened().size();
    widths_.widen_worst(report_.errors.value(), *request_.most_bytes);
    for (const std::string& name : std::span(widths_.widened()).subspan(widened)) {
      compensated_.erase(name);
    }
    if (widths_.widened().size() > widened) analyse(exact, exact, windows);
  }

  void calibrate(Stages& stages, const std::vector<Array>& windows) {
    report_.calibration_tokens = windows.size() * windows.front().count();
    Calibrator calibrator(checkpoint_, blueprint_, stages, windows);
    while (!calibrator.is_finished()) {
      request_.tell(fmt::format("calibrating from {} on, with {} tokens",
                                stages[calibrator.done()].name, report_.calibration_tokens));
      const std::vector<Gram> grams = calibrator.next_grams(kMostGramBytes);
      share_jobs(grams.size(), std::min(usable_cores(), kMostRoundingThreads),
                 [&](std::size_t job, std::size_t /*thread*/) { compensate(grams[job]); });
    }
  }

  void compensate(const Gram& gram) {
    std::optional<Compensator> compensator;
    for (const std::string& weight : gram.weights) {
      const NamedTensor& tensor = blueprint_.tensors.at(weight);
      const auto found = widths_.chosen().find(tensor.name);
      if (found == widths_.chosen().end()) continue;
      const checkpoint::GroupedMatrix rounded =
          round_tensor(checkpoint_, tensor, [&](const MatrixRows& rows) {
            if (!compensator) compensator.emplace(gram.sums);
            return compensator->round(rows, found->second.format);
          });
      const std::lock_guard lock(mutex_);
      compensated_[tensor.name] = rounded;
    }
  }

  void analyse(Stages& exact, Stages& quantised, const std::vector<Array>& windows) {
    std::vector<Array> sample;
    const std::size_t count =
        request_.input_bits > 0 ? windows.size() : std::min(windows.size(), kMostReportedWindows);
    sample.reserve(count);
    for (std::size_t number = 0; number < count; ++number) {
      sample.push_back(windows[number * windows.size() / count]);
    }
    request_.tell("measuring the error of each layer");
    const auto rounded = [this](const NamedTensor& tensor) { return rounded_values(tensor); };
    report_.errors = analyse_errors({checkpoint_, blueprint_, exact, quantised, rounded}, sample);
  }

  std::optional<RoundedMatrix> rounded_values(const NamedTensor& tensor) const {
    const auto found = widths_.chosen().find(tensor.name);
    if (found == widths_.chosen().end()) return std::nullopt;
    const int bits = bit_size(found->second.format.type);
    if (request_.input_bits == 0)
      return RoundedMatrix{checkpoint::dequantised(codes_of(tensor.name).value()), bits};
    if (!tensor.layer) return std::nullopt;
    return RoundedMatrix{rounded_by_rows(weight_values(checkpoint_, tensor), bits), bits};
  }

  std::optional<checkpoint::GroupedMatrix> codes_of(const std::string& name) const {
    const auto found = widths_.chosen().find(name);
    if (found == widths_.chosen().end()) return std::nullopt;
    if (compensated_.contains(name)) return compensated_.at(name);
    return round_tensor(checkpoint_, found->second.tensor, [&](const MatrixRows& rows) {
      return round_to_nearest(rows, found->second.format, {});
    });
  }

  const checkpoint::Checkpoint& checkpoint_;
  const QuantiseRequest& request_;
  Blueprint blueprint_;
  Widths widths_;
  std::mutex mutex_;
  /// By the names of the tensors.
  std::map<std::string, checkpoint::GroupedMatrix> compensated_;
  Quantised report_;
};

}  // namespace

Quantised quantise(const checkpoint::Checkpoint& checkpoint, const QuantiseRequest& request) {
  return Quantiser(checkpoint, request).run();
}

}  // namespace dojo::language

#include "apps/language/quantise.h"

#include <fnmatch.h>

#include <algorithm>

#include "apps/checkpoint/write.h"
#include "apps/language/calibration.h"
#include "apps/language/compensation.h"
#include "support/cores.h"
#include "support/error.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/text.h"

namespace dojo::language {
namespace {

/// Layers whose Gram matrices would take more than this wait for another pass over the text.
constexpr std::int64_t kMostGramBytes = std::int64_t{2} << 30;
/// Each holds several copies of a Gram matrix.
constexpr int kMostRoundingThreads = 4;

bool matches_glob(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), 0) == 0 || name == glob + ".weight";
}

class Quantiser {
 public:
  Quantiser(const checkpoint::Checkpoint& checkpoint, const QuantiseRequest& request)
      : checkpoint_(checkpoint),
        request_(request),
        blueprint_(blueprint_of(checkpoint, request.settings)) {
    for (const auto& [weight, tensor] : blueprint_.tensors) {
      if (const auto format = rounding_of(tensor, request.settings))
        chosen_[tensor.name] = {tensor, *format};
    }
    if (chosen_.empty()) fail("{} is that narrow already", checkpoint.name());
    const std::map<std::string, Choice> all = chosen_;
    for (const std::string& glob : request.kept) {
      const auto is_kept = [&](const auto& entry) { return matches_glob(glob, entry.first); };
      if (std::ranges::none_of(all, is_kept))
        fail("--keep {} matches no matrix; the first is {}", in_quotes(glob), all.begin()->first);
      std::erase_if(chosen_, is_kept);
    }
  }

  Quantised run() {
    if (request_.folder.extension() == ".gguf" || request_.folder.extension() == ".safetensors")
      fail("the result is a Hugging Face folder, so it should not be called {}",
           request_.folder.string());
    checkpoint::check_destination(checkpoint_, request_.folder, request_.force);
    if (!request_.calibration.empty()) calibrate(read_windows());
    checkpoint::write_folder(
        checkpoint_, request_.folder, [&](const std::string& name) { return replacement(name); },
        request_.force);
    return report_;
  }

 private:
  struct Choice {
    NamedTensor tensor;
    GroupFormat format;
    /// If it has been rounded with compensation.
    std::optional<checkpoint::GroupedMatrix> rounded;
  };

  Windows read_windows() const {
    const std::string text = read_file(request_.calibration);
    try {
      return calibration_windows(checkpoint_, text);
    } catch (const Error& error) {
      fail("cannot calibrate on the text in {}: {}", request_.calibration.string(), error.what());
    }
  }

  void calibrate(const Windows& windows) {
    report_.calibration_tokens = windows.size() * windows.front().size();
    const Calibrator calibrator(checkpoint_, blueprint_);
    const std::int64_t layers = blueprint_.architecture.layers();
    const std::int64_t together =
        std::max<std::int64_t>(kMostGramBytes / calibrator.bytes_per_layer(), 1);
    for (std::int64_t first = 0; first < layers; first += together) {
      const std::int64_t end = std::min(first + together, layers);
      request_.tell(fmt::format("calibrating layers {} to {} of {}, on {} tokens", first + 1, end,
                                layers, report_.calibration_tokens));
      const std::vector<Gram> grams = calibrator.grams(windows, first, end);
      share_jobs(grams.size(), std::min(usable_cores(), kMostRoundingThreads),
                 [&](std::size_t job, std::size_t /*thread*/) { compensate(grams[job]); });
    }
  }

  /// No two Gram matrices have a weight in common, so threads do not meet.
  void compensate(const Gram& gram) {
    std::optional<Compensator> compensator;
    for (const std::string& weight : gram.weights) {
      const auto found = chosen_.find(blueprint_.tensors.at(weight).name);
      if (found == chosen_.end()) continue;
      found->second.rounded =
          round_tensor(checkpoint_, found->second.tensor, [&](const MatrixRows& rows) {
            if (!compensator) compensator.emplace(gram.sums);
            return compensator->round(rows, found->second.format);
          });
    }
  }

  std::optional<checkpoint::GroupedMatrix> replacement(const std::string& name) {
    if (!chosen_.contains(name)) return std::nullopt;
    const Choice choice = chosen_.extract(name).mapped();
    const auto to_nearest = [&](const MatrixRows& rows) {
      return round_to_nearest(rows, choice.format, {});
    };
    checkpoint::GroupedMatrix rounded =
        choice.rounded ? *choice.rounded : round_tensor(checkpoint_, choice.tensor, to_nearest);
    ++report_.matrices;
    report_.bytes_before += rounded.codes.count() * bit_size(choice.tensor.info.type) / 8;
    report_.bytes_after += rounded.codes.bytes() + rounded.scales.bytes();
    return rounded;
  }

  const checkpoint::Checkpoint& checkpoint_;
  const QuantiseRequest& request_;
  Blueprint blueprint_;
  /// By the names of the tensors.
  std::map<std::string, Choice> chosen_;
  Quantised report_;
};

}  // namespace

Quantised quantise(const checkpoint::Checkpoint& checkpoint, const QuantiseRequest& request) {
  return Quantiser(checkpoint, request).run();
}

}  // namespace dojo::language

#include "apps/language/calibration.h"

#include <algorithm>

#include "apps/language/prompter.h"
#include "support/error.h"

namespace dojo::language {
namespace {

constexpr std::int64_t kWindowTokens = 256;
constexpr std::int64_t kMostWindows = 64;
/// With fewer, the correlations are mostly chance.
constexpr std::int64_t kFewestTokens = 128;

constexpr std::string_view kGramKernel = R"(
kernel add_products(inout gram: f32[K, K], x: f32[N, K]):
    gram[i, j] += sum[n](x[n, i] * x[n, j])
)";

Kernel gram_kernel(Options options) {
  constexpr std::int64_t kUsualWidth = 1024;
  options.typical = {{"N", kWindowTokens}, {"K", kUsualWidth}};
  return Kernel::from_text(kGramKernel, options);
}

}  // namespace

std::vector<Array> calibration_windows(const checkpoint::Checkpoint& checkpoint,
                                       const Blueprint& blueprint, std::string_view text) {
  const tokenizer::Tokenizer tokenizer = Prompter(checkpoint).tokenizer();
  const std::vector<Token> tokens = tokenizer.encode(text);
  const std::int64_t all = std::ssize(tokens);
  if (all < kFewestTokens)
    fail("it has {} tokens, and calibration takes at least {}", all, kFewestTokens);
  const std::int64_t room =
      std::min(kWindowTokens, blueprint.context) - std::ssize(tokenizer.with_special_tokens({}));
  const std::int64_t length = std::clamp<std::int64_t>(room, 1, all);
  const std::int64_t count = std::min(all / length, kMostWindows);
  std::vector<Array> windows;
  for (std::int64_t number = 0; number < count; ++number) {
    const auto start = tokens.begin() + (number * all / count);
    const std::vector<Token> window = tokenizer.with_special_tokens({start, start + length});
    require_fit(window, blueprint);
    windows.push_back(Array(Type::I64, {std::ssize(window)}));
    std::ranges::copy(window, reinterpret_cast<std::int64_t*>(windows.back().data()));
  }
  return windows;
}

Calibrator::Calibrator(const checkpoint::Checkpoint& checkpoint, const Blueprint& blueprint,
                       Stages& stages, std::vector<Array> windows)
    : checkpoint_(checkpoint),
      tensors_(blueprint.tensors),
      stages_(stages),
      inputs_(std::move(windows)),
      add_products_(gram_kernel(blueprint.options)) {}

std::vector<Gram> Calibrator::next_grams(std::size_t bytes) {
  std::vector<Gram> grams;
  for (std::size_t taken = 0; taken < bytes && !is_finished(); ++done_) {
    for (const Gram& gram : run_next_stage()) {
      taken += gram.sums.bytes();
      grams.push_back(gram);
    }
  }
  return grams;
}

std::vector<Gram> Calibrator::run_next_stage() {
  const Stage& stage = stages_[done_];
  std::vector<Gram> grams;
  for (const std::vector<std::string>& matrices : stage.taps) {
    const std::int64_t width = columns_of(tensors_.at(matrices.front()));
    grams.push_back(Gram{matrices, Array::zeros(Type::F32, {width, width})});
  }
  const NamedArrays weights = weights_of(stage, tensors_, checkpoint_);
  for (Array& input : inputs_) {
    const Stages::Outputs outputs = stages_.run(done_, weights, input);
    for (std::size_t tap = 0; tap < grams.size(); ++tap) {
      add_products_({tensor_of(grams[tap].sums), tensor_of(outputs.tapped[tap])});
    }
    input = outputs.result;
  }
  return grams;
}

}  // namespace dojo::language

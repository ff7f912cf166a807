#include "apps/language/calibration.h"

#include <regex>
#include <sstream>

#include "apps/language/prompter.h"
#include "support/error.h"

namespace dojo::language {
namespace {

constexpr std::int64_t kWindowTokens = 256;
constexpr std::int64_t kMostWindows = 64;
/// With fewer, the correlations are mostly chance.
constexpr std::int64_t kFewestTokens = 128;

constexpr std::string_view kCopyKernel = R"(
kernel copy(x: f32[N, D]) -> y: f32[N, D]:
    y[n, d] = x[n, d]
)";
constexpr std::string_view kGramKernel = R"(
kernel add_products(inout gram: f32[K, K], x: f32[N, K]):
    gram[i, j] += sum[n](x[n, i] * x[n, j])
)";

Tensor tensor_of(const Array& array) { return {array.type(), array.data(), array.shape()}; }

/// The last dimension in the declaration of a list of matrices.
std::string columns_as_written(const std::string& text, const std::string& list) {
  const std::size_t start = text.find(", ", text.find("const " + list + "[")) + 2;
  return text.substr(start, text.find(']', start) - start);
}

Settings exact_settings(const Blueprint& plain) {
  Settings settings{.options = plain.options};
  settings.options.typical["N"] = std::min(kWindowTokens, plain.context);
  return settings;
}

Kernel gram_kernel(Options options) {
  constexpr std::int64_t kUsualWidth = 1024;
  options.typical = {{"N", kWindowTokens}, {"K", kUsualWidth}};
  return Kernel::from_text(kGramKernel, options);
}

}  // namespace

Windows calibration_windows(const checkpoint::Checkpoint& checkpoint, std::string_view text) {
  const tokenizer::Tokenizer tokenizer = Prompter(checkpoint).tokenizer();
  const std::vector<Token> tokens = tokenizer.encode(text);
  const std::int64_t all = std::ssize(tokens);
  if (all < kFewestTokens)
    fail("it has {} tokens, and calibration takes at least {}", all, kFewestTokens);
  const std::int64_t room = std::min(kWindowTokens, architecture_of(checkpoint).context) -
                            std::ssize(tokenizer.with_special_tokens({}));
  const std::int64_t length = std::clamp<std::int64_t>(room, 1, all);
  const std::int64_t count = std::min(all / length, kMostWindows);
  Windows windows;
  for (std::int64_t number = 0; number < count; ++number) {
    const auto start = tokens.begin() + (number * all / count);
    windows.push_back(tokenizer.with_special_tokens({start, start + length}));
  }
  return windows;
}

Calibrator::Calibrator(const checkpoint::Checkpoint& checkpoint, const Blueprint& plain)
    : network_(blueprint_of(checkpoint, exact_settings(plain), tapped(plain))),
      add_products_(gram_kernel(plain.options)) {}

/// Neighbouring products with one input share a tap.
Architecture Calibrator::tapped(const Blueprint& plain) {
  const std::regex product(R"(( +)\w+ = (?:linear|affine)\((\w+), ([\w.]+)\[layer\].*)");
  std::istringstream lines(plain.architecture.text);
  std::string text(kCopyKernel);
  std::string results;
  std::string last_input;
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    std::smatch parts;
    const std::string input = std::regex_match(line, parts, product) ? parts.str(2) : "";
    if (!input.empty() && input != last_input) {
      const std::int64_t width = columns_of(plain.tensors.at(parts.str(3) + "_0"));
      text += fmt::format("{}tap{}[layer] = copy({})\n", parts.str(1), taps_.size(), input);
      results += fmt::format(", tap{}[LAYERS]: f32[N, {}]", taps_.size(),
                             columns_as_written(text, parts.str(3)));
      taps_.push_back({{}, width});
    }
    if (!input.empty()) taps_.back().lists.push_back(parts.str(3));
    last_input = input;
  }
  Architecture architecture = plain.architecture;
  architecture.text =
      std::regex_replace(text, std::regex(R"(\n\) -> (.*):)"), "\n) -> ($1" + results + "):");
  return architecture;
}

std::int64_t Calibrator::bytes_per_layer() const {
  std::int64_t bytes = 0;
  for (const Tap& tap : taps_) {
    bytes += tap.width * tap.width * byte_size(Type::F32);
  }
  return bytes;
}

std::vector<Array> Calibrator::inputs_for(const std::vector<Token>& window) const {
  const Architecture& model = network_.architecture();
  require_fit(window, network_.blueprint());
  Rows rows;
  rows.add(window, 0, 0);
  std::optional<Cache> cache;
  std::vector<Tensor> arguments{Tensor(rows.tokens.data(), {rows.size()})};
  if (!model.is_encoder)
    arguments = rows.arguments(cache.emplace(network_.new_cache(1, rows.size())));
  const Array outputs(Type::F32, {model.is_encoder ? rows.size() : 0, network_.output_width()});
  arguments.push_back(tensor_of(outputs));
  std::vector<Array> inputs;
  for (const Tap& tap : taps_) {
    for (std::int64_t layer = 0; layer < model.layers(); ++layer) {
      inputs.push_back(Array(Type::F32, {rows.size(), tap.width}));
      arguments.push_back(tensor_of(inputs.back()));
    }
  }
  network_.kernel()(arguments);
  return inputs;
}

std::vector<Gram> Calibrator::grams(const Windows& windows, std::int64_t first,
                                    std::int64_t end) const {
  std::vector<Gram> grams;
  std::vector<std::int64_t> places;
  for (std::int64_t tap = 0; tap < std::ssize(taps_); ++tap) {
    for (std::int64_t layer = first; layer < end; ++layer) {
      Gram& gram = grams.emplace_back(
          Gram{{}, Array::zeros(Type::F32, {taps_[tap].width, taps_[tap].width})});
      for (const std::string& list : taps_[tap].lists) {
        gram.weights.push_back(fmt::format("{}_{}", list, layer));
      }
      places.push_back((tap * network_.architecture().layers()) + layer);
    }
  }
  for (const std::vector<Token>& window : windows) {
    const std::vector<Array> inputs = inputs_for(window);
    for (std::size_t at = 0; at < grams.size(); ++at) {
      add_products_({tensor_of(grams[at].sums), tensor_of(inputs[places[at]])});
    }
  }
  return grams;
}

}  // namespace dojo::language

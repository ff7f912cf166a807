#include "apps/transport/kernels.h"

#include <fmt/core.h>

namespace dojo::transport {
namespace {

constexpr std::string_view kSizedText =
#include "transport_sized.dojo.inc"
    ;

constexpr std::string_view kOtherTexts =
#include "transport_blocks.dojo.inc"
    "\n"
#include "transport_convolutions.dojo.inc"
    "\n"
#include "transport_spectra.dojo.inc"
    "\n";

Kernel build_for_one_thread(std::string_view text, const std::string& name, Options options,
                            const KernelSizes& typical, const KernelSizes& fixed) {
  options.kernel = name;
  options.threads = 1;
  options.typical = typical;
  options.sizes = fixed;
  return Kernel::from_text(text, options);
}

}  // namespace

Kernel build_kernel(const std::string& name, const Options& options, const KernelSizes& typical) {
  // Even a cached build reads all that it is given, so each gets only its own paragraph.
  const std::string_view onwards = kOtherTexts.substr(kOtherTexts.find("\nkernel " + name + "("));
  return build_for_one_thread(onwards.substr(0, onwards.find("\n\n")), name, options, typical, {});
}

Kernel build_for_blocks(const std::string& name, std::int64_t size, std::int64_t typical_batch,
                        const Options& options) {
  return build_for_one_thread(kSizedText, name, options, {{"B", typical_batch}}, {{"N", size}});
}

Kernel build_library_call(const std::string& function, const std::string& shape,
                          std::int64_t typical_batch, const Options& options) {
  const std::string text = fmt::format(
      "kernel call_{0}(x: c128[B, {1}]) -> y: c128[B, {1}]:\n    y = {0}(x)\n", function, shape);
  return build_for_one_thread(text, "call_" + function, options, {{"B", typical_batch}}, {});
}

}  // namespace dojo::transport

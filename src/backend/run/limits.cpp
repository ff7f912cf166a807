#include "backend/run/limits.h"

#include <algorithm>
#include <cstring>

#include "backend/run/timing.h"
#include "run_c.h"

namespace dojo {
namespace {

constexpr std::int64_t kBlockBytes = 512;
/// The probe has this many patterns with ordinary stores, then as many with streaming ones.
constexpr int kPatterns = 8;

SharedObject compile_probe(const Compiler& compiler, const Target& target, std::string_view probe,
                           std::vector<std::string> flags) {
  flags.push_back(fmt::format("-DTHREADS={}", target.threads));
  flags.push_back(fmt::format("-DVECTOR_BYTES={}", target.vector_bytes));
  const CSource source{.source = fmt::format("{}{}", c_text::probe_threads, probe)};
  return SharedObject::from_binary(compile_c(compiler, source, "probe", target, flags).bytes);
}

std::string_view element_in_c(Type type) {
  switch (compute_type(type)) {
    case Type::F32: return "float";
    case Type::F64: return "double";
    case Type::I64: return "uint64_t";
    default: return "uint32_t";
  }
}

/// Far beyond the caches, a larger working set is no slower, so it need not be allocated.
Traffic capped(Traffic traffic, const Target& target) {
  const std::int64_t most = std::max(std::int64_t{1} << 30, 8 * target.l3_bytes);
  while (traffic.bytes_read + traffic.bytes_written > most) {
    traffic.bytes_read /= 2;
    traffic.bytes_written /= 2;
  }
  return traffic;
}

Array paged_in(std::int64_t blocks) {
  Array buffer(Type::U8, {blocks * kBlockBytes});
  std::memset(buffer.data(), 1, buffer.bytes());
  return buffer;
}

}  // namespace

double measure_peak(const Compiler& compiler, const Target& target, Type type) {
  constexpr std::int64_t kSteps = 50000;
  const int chains = std::min(target.vector_registers - 2, 24);
  double (*probe)(std::int64_t) = nullptr;
  const SharedObject code =
      compile_probe(compiler, target, c_text::peak_probe,
                    {"-ffp-contract=fast", fmt::format("-DELEMENT={}", element_in_c(type)),
                     fmt::format("-DCHAINS={}", chains)});
  code.find("probe", probe);
  double operations = 0;
  const Timing timing = time_interleaved({{[&] { operations = probe(kSteps); }}}, 0.2).front();
  return operations / timing.best;
}

double measure_bandwidth(const Compiler& compiler, const Target& target, const Traffic& traffic) {
  constexpr std::int64_t kLeastBlocksPerSample = (std::int64_t{32} << 20) / kBlockBytes;
  void (*probe)(int, const void*, std::int64_t, void*, std::int64_t, std::int64_t) = nullptr;
  const bool is_sse = !target.has(Feature::Avx2);
  const SharedObject code =
      compile_probe(compiler, target, c_text::bandwidth_probe,
                    {fmt::format("-DBLOCK={}", kBlockBytes),
                     fmt::format("-DHAS_STREAMING_STORES={:d}", target.has_streaming_stores),
                     fmt::format("-DSTREAM_INSTRUCTION=\"{}movntdq %1, %0\"", is_sse ? "" : "v")});
  code.find("probe", probe);

  const Traffic swept = capped(traffic, target);
  const std::int64_t writes = swept.bytes_written / kBlockBytes;
  const std::int64_t reads = std::max(swept.bytes_read / kBlockBytes, std::int64_t{writes == 0});
  const Array in = paged_in(swept.in_place ? std::max(reads, writes) : reads);
  const Array out = swept.in_place ? in : paged_in(writes);
  const std::int64_t repeats = 1 + (kLeastBlocksPerSample / (reads + writes));

  // Patterns are not interleaved: streaming stores would empty the caches for the next one.
  const bool can_stream = target.has_streaming_stores && writes > 0;
  double best = 0;
  for (int pattern = 0; pattern < (can_stream ? 2 : 1) * kPatterns; ++pattern) {
    const auto sweep = [&] { probe(pattern, in.data(), reads, out.data(), writes, repeats); };
    const double seconds = time_interleaved({{sweep}}, 0.04).front().best;
    best = std::max(best, static_cast<double>((reads + writes) * kBlockBytes * repeats) / seconds);
  }
  return best;
}

}  // namespace dojo

#include "backend/run/limits.h"

#include <algorithm>
#include <cstring>

#include "backend/run/timing.h"

namespace dojo {
namespace {

constexpr std::string_view kThreads = R"(
#include <stdint.h>
#ifdef _OPENMP
#include <omp.h>
#else
static int omp_get_max_threads(void) { return 1; }
static int omp_get_num_threads(void) { return 1; }
static int omp_get_thread_num(void) { return 0; }
#endif
static int team(void) { return omp_get_max_threads() < THREADS ? omp_get_max_threads() : THREADS; }
)";

// Returns the operations done. Each chain starts differently and is used at the end, or GCC would
// fold them into one.
constexpr std::string_view kPeakProbe = R"(
typedef ELEMENT vector __attribute__((vector_size(VECTOR_BYTES)));

static volatile vector seed;

double probe(int64_t steps) {
  double operations = 0;
#pragma omp parallel num_threads(team()) reduction(+ : operations)
  {
    const vector scale = seed + 1, shift = seed + 1;
    vector chains[CHAINS];
#pragma GCC unroll 32
    for (int c = 0; c < CHAINS; ++c) chains[c] = seed + (ELEMENT)c;
    for (int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll 32
      for (int c = 0; c < CHAINS; ++c) chains[c] = chains[c] * scale + shift;
    }
#pragma GCC unroll 32
    for (int c = 1; c < CHAINS; ++c) chains[0] += chains[c];
    const vector total = chains[0];
    __asm__ volatile("" : : "m"(total));
    operations += 2.0 * steps * CHAINS * (VECTOR_BYTES / sizeof(ELEMENT));
  }
  return operations;
}
)";

// Each thread sweeps its share of both buffers, as `streams` interleaved runs, a block a step.
// The side with fewer blocks skips steps evenly.
constexpr std::string_view kBandwidthProbe = R"(
typedef long long vector __attribute__((vector_size(VECTOR_BYTES)));
#define INLINE static inline __attribute__((always_inline))
#define AHEAD 1024
#if HAS_STREAMING_STORES
#define STREAM(place, value) __asm__ volatile(STREAM_INSTRUCTION : "=m"(*(place)) : "x"(value))
#define FENCE() __asm__ volatile("sfence" ::: "memory")
#else
#define STREAM(place, value) (*(place) = (value))
#define FENCE()
#endif

INLINE void sweep(const char *in, int64_t reads, char *out, int64_t writes, int streams,
                  int prefetch, int streaming) {
  const int piece = BLOCK / streams;
  const int64_t steps = reads > writes ? reads : writes;
  const vector value = (vector){0} + steps;
  int64_t read_credit = 0, write_credit = 0;
  for (int64_t step = 0; step < steps; ++step) {
    if ((read_credit += reads) >= steps) {
      read_credit -= steps;
#pragma GCC unroll 32
      for (int b = 0; b < BLOCK; b += VECTOR_BYTES) {
        const char *place = in + b / piece * reads * piece + b % piece;
        if (prefetch && b % 64 == 0) __builtin_prefetch(place + AHEAD);
        const vector loaded = *(const volatile vector *)place;
        (void)loaded;
      }
      in += piece;
    }
    if ((write_credit += writes) >= steps) {
      write_credit -= steps;
#pragma GCC unroll 32
      for (int b = 0; b < BLOCK; b += VECTOR_BYTES) {
        char *place = out + b / piece * writes * piece + b % piece;
        if (prefetch && !streaming && b % 64 == 0) __builtin_prefetch(place + AHEAD);
        if (streaming) STREAM((vector *)place, value);
        else *(volatile vector *)place = value;
      }
      out += piece;
    }
  }
  if (streaming) FENCE();
}

#define PATTERN(number, streams, prefetch, streaming) \
  case number: sweep(in, reads, out, writes, streams, prefetch, streaming); break;
#define PATTERNS(first, streaming)                                       \
  PATTERN(first, 1, 0, streaming) PATTERN(first + 1, 1, 1, streaming)    \
  PATTERN(first + 2, 2, 0, streaming) PATTERN(first + 3, 2, 1, streaming) \
  PATTERN(first + 4, 4, 0, streaming) PATTERN(first + 5, 4, 1, streaming) \
  PATTERN(first + 6, 8, 0, streaming) PATTERN(first + 7, 8, 1, streaming)

static void sweep_in(int pattern, const char *in, int64_t reads, char *out, int64_t writes) {
  switch (pattern) { PATTERNS(0, 0) PATTERNS(8, 1) }
}

void probe(int pattern, const char *in, int64_t reads, char *out, int64_t writes, int64_t repeats) {
#pragma omp parallel num_threads(team())
  {
    const int64_t me = omp_get_thread_num(), all = omp_get_num_threads();
    const int64_t first_read = reads * me / all, first_write = writes * me / all;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      sweep_in(pattern, in + first_read * BLOCK, reads * (me + 1) / all - first_read,
               out + first_write * BLOCK, writes * (me + 1) / all - first_write);
    }
  }
}
)";

constexpr std::int64_t kBlockBytes = 512;
/// The probe has this many patterns with ordinary stores, then as many with streaming ones.
constexpr int kPatterns = 8;

SharedObject compile_probe(const Compiler& compiler, const Target& target, std::string_view probe,
                           std::vector<std::string> flags) {
  flags.push_back(fmt::format("-DTHREADS={}", target.threads));
  flags.push_back(fmt::format("-DVECTOR_BYTES={}", target.vector_bytes));
  const CSource source{.source = fmt::format("{}{}", kThreads, probe)};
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
  compile_probe(compiler, target, kPeakProbe,
                {"-ffp-contract=fast", fmt::format("-DELEMENT={}", element_in_c(type)),
                 fmt::format("-DCHAINS={}", chains)})
      .find("probe", probe);
  double operations = 0;
  const Timing timing = time_interleaved({{[&] { operations = probe(kSteps); }}}, 0.2).front();
  return operations / timing.best;
}

double measure_bandwidth(const Compiler& compiler, const Target& target, const Traffic& traffic) {
  constexpr std::int64_t kLeastBlocksPerSample = (std::int64_t{32} << 20) / kBlockBytes;
  void (*probe)(int, const void*, std::int64_t, void*, std::int64_t, std::int64_t) = nullptr;
  const bool is_sse = !target.has(Feature::Avx2);
  compile_probe(compiler, target, kBandwidthProbe,
                {fmt::format("-DBLOCK={}", kBlockBytes),
                 fmt::format("-DHAS_STREAMING_STORES={:d}", target.has_streaming_stores),
                 fmt::format("-DSTREAM_INSTRUCTION=\"{}movntdq %1, %0\"", is_sse ? "" : "v")})
      .find("probe", probe);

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

// Each thread sweeps its share of both buffers, as `streams` interleaved runs, a block a step.
// The side with fewer blocks skips steps evenly.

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

#include "backend/emit/prelude.h"

#include "backend/emit/processor.h"

namespace dojo::emit {
namespace {

constexpr std::string_view kOpening = R"(/* {0}: made by Dojo. {0}.h says how to call it. */
{3}#include "{0}.h"

/* With no C library there is no heap, and only calls that are given a workspace can have one. */
#if __STDC_HOSTED__
#include <stdlib.h>
#define DOJO_ALLOCATE malloc
#define DOJO_FREE free
#else
#define DOJO_ALLOCATE(bytes) NULL
#define DOJO_FREE(memory) (void)0
#endif

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__)
#error "this code needs IEEE arithmetic: build it without -ffast-math and -ffinite-math-only"
#endif

#define DOJO_THREADS {1}
#define DOJO_LINE {2}
)";

constexpr std::string_view kThreads = R"(
#ifdef _OPENMP
#include <omp.h>

/* Counting the cores takes a system call, so the answer is kept in *workers, which starts at 0. */
static int dojo_count_workers(int *workers) {
  if (*workers > 0) return *workers;
  const int allowed = omp_get_max_threads() < DOJO_THREADS ? omp_get_max_threads() : DOJO_THREADS;
  const int cores = allowed > 1 ? omp_get_num_procs() : 1;
  return *workers = cores < allowed ? cores : allowed;
}

/* After fork, GNU OpenMP would wait for threads that the child lacks, so they are ended first. */
#if defined(__unix__) && !defined(KMP_VERSION_MAJOR)
#include <pthread.h>

static void dojo_end_threads(void) { omp_pause_resource_all(omp_pause_soft); }

__attribute__((constructor)) static void dojo_watch_forks(void) {
  pthread_atfork(dojo_end_threads, NULL, NULL);
}
#endif
#endif
)";

/// Only Dojo's own builds can be given a watcher. In any other, the compiler removes all of this.
constexpr std::string_view kWatcher = R"(
/* Through this, a host runs each thread's share of a loop itself, so that Ctrl-C can end it. */
struct dojo_team_watcher {{
  bool (*begin)(void);
  void (*run)(int worker, void (*share)(void *), void *arguments);
  void (*end)(void);
}};
__attribute__((unused)) static const struct dojo_team_watcher *dojo_watcher;
#ifdef DOJO_PACKED_CALL
void {0}_packed_watch_teams(const struct dojo_team_watcher *watcher) {{ dojo_watcher = watcher; }}
#endif
)";

constexpr std::string_view kCommon = R"(
/* The compiler is to add no FMAs of its own, nor turn loops into calls of memcpy. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "no-tree-loop-distribute-patterns")
#endif
#if defined(__aarch64__) && !defined(__clang__)
/* This pass moves a register tile's loads so early that its sums are spilled. */
#pragma GCC optimize("no-schedule-insns")
#endif

/* A kernel need not use all that it names, and compilers cannot see which lanes and tails run. */
#pragma GCC diagnostic ignored "-Wpragmas"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wtautological-compare"
#pragma clang diagnostic ignored "-Wself-assign"
#else
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#endif
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"

#define DOJO_INLINE static inline __attribute__((always_inline))
#define DOJO_SEPARATE static __attribute__((noinline))
#define DOJO_LIST(...) (const i64[]){__VA_ARGS__}
/* p + offset, which may lie outside the array. */
#define DOJO_AT(p, offset) ((__typeof__(&*(p)))((uintptr_t)(p) + (uintptr_t)(offset) * sizeof *(p)))
/* The memory at p as an unaligned vector, and as an array. */
#define DOJO_VECTOR(type, p) (((struct __attribute__((packed, may_alias)) { type v; } *)(p))->v)
#define DOJO_SPAN(type, p, count) (*(type(*)[count])(p))
/* Lanes of a followed by b, chosen by number. */
#if __has_builtin(__builtin_shufflevector)
#define DOJO_SHUFFLE __builtin_shufflevector
#else
#define DOJO_LANE_NUMBERS(a) __typeof__(((a) < (a))[0]) __attribute__((vector_size(sizeof(a))))
#define DOJO_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (DOJO_LANE_NUMBERS(a)){__VA_ARGS__})
#endif
/* Runs a statement for each bit that is set, from the lowest. */
#define DOJO_FOR_LANES(lane, bits) \
  for (uint32_t rest = (bits), lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

)";

std::string prelude_for(const Target& target, const Unit& unit, const std::string& first_lines) {
  std::string text = fmt::format(kOpening, unit.name, unit.target.threads, kLineBytes, first_lines);
  if (unit.uses_threads) text += kThreads;
  text += fmt::format(kWatcher, unit.name);
  text += print_instructions(target);
  return text.append(kCommon);
}

}  // namespace

std::string print_prelude(const Unit& unit, const std::string& first_lines) {
  return prelude_for(unit.target, unit, first_lines);
}

std::string print_prelude_of_sections(const Unit& unit, const std::string& first_lines) {
  return prelude_for({.instructions = {Architecture::X86}}, unit, first_lines);
}

std::string print_postlude(const Unit& unit) { return print_end_of_instructions(unit.target); }

}  // namespace dojo::emit

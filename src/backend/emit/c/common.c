// What follows the target's instructions in every CPU's source.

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
#pragma GCC diagnostic ignored "-Wuninitialized"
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
/* Loads or stores a tile register, whose rows lie so many bytes apart. */
#define DOJO_TILE_MOVE(instruction, p, bytes) \
  __asm__ volatile(instruction : : "r"(p), "r"((i64)(bytes)) : "memory")
/* Runs a statement for each bit that is set, from the lowest. */
#define DOJO_FOR_LANES(lane, bits) \
  for (uint32_t rest = (bits), lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)


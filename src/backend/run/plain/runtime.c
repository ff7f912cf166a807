/* What the C of a plain program starts with, after host.h. It includes little, which keeps its
 * compilation short. With NOISY, each rounding is disturbed. */
#include <setjmp.h>

typedef __INT8_TYPE__ i8;
typedef __UINT8_TYPE__ u8;
typedef __INT16_TYPE__ i16;
typedef __UINT16_TYPE__ u16;
typedef __INT32_TYPE__ i32;
typedef __UINT32_TYPE__ u32;
typedef __INT64_TYPE__ i64;
typedef __UINT64_TYPE__ u64;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline))
#define LANES 256

INLINE i64 as_u4(i64 value) { return value & 15; }
INLINE i64 as_i4(i64 value) { return ((value & 15) ^ 8) - 8; }
INLINE i64 nibble_at(const void* array, i64 at) { return ((const u8*)array)[at / 2] >> at % 2 * 4; }
INLINE void set_nibble(void* array, i64 at, i64 value) {
  ((u8*)array)[at / 2] ^= ((nibble_at(array, at) ^ value) & 15) << at % 2 * 4;
}

static const struct PlainHost* host;
static u64 random_state;
static jmp_buf exit_point;
static int status;

static void run(void);

int plain_run(const struct PlainHost* given) {
  host = given;
  random_state = given->seed;
  status = kPlainDone;
  if (!setjmp(exit_point)) run();
  return status;
}

__attribute__((noinline, noreturn)) static void leave(int reason) {
  status = reason;
  longjmp(exit_point, 1);
}

INLINE i64 in_bounds(i64 subscript, i64 extent) {
  if ((u64)subscript >= (u64)extent) leave(kPlainOutOfBounds);
  return subscript;
}

static void begin_step(i64 step) {
  if (step >= *host->longest) *host->longest = step + 1;
  if (step >= host->most_steps) leave(kPlainEndless);
}

static void* reserve(int slot, i64 bytes) {
  void* memory = host->reserve(host->pool, slot, bytes);
  if (!memory) leave(kPlainOutOfMemory);
  return memory;
}

INLINE i64 min_integer(i64 a, i64 b) { return a < b ? a : b; }
INLINE i64 max_integer(i64 a, i64 b) { return a > b ? a : b; }

/* These two have a constant divisor above 0. */
INLINE i64 remainder_of(i64 a, i64 b) { return a % b + (a % b < 0 ? b : 0); }
INLINE i64 quotient_of(i64 a, i64 b) { return a / b - (a % b < 0); }

/* In proportion to `scale`, the size of the values that were rounded. */
static f64 noise(f64 scale, f64 epsilon, f64 least) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  const f64 draw = (f64)(i64)random_state * 0x1p-63;
  return host->amplitude * draw * (scale * epsilon + least);
}

/* The noise of an addition scales with its operands, as a chain of them may be regrouped; and what
 * it rounded away is put back, or equal terms would drift alike in every run. The noise of a sum is
 * a random walk along its longest chain, which covers the rounding of its terms too. Noise
 * never makes two values equal, as rounding may, so in half the runs near ones count as equal. */
#define FLOAT_OPERATIONS(T, EPSILON, LEAST, LONGEST_CHAIN)                             \
  INLINE T noisy_##T(f64 value, f64 lost, f64 scale) {                                 \
    if (!NOISY || !(scale > 0 && scale < __builtin_inf())) return value;               \
    return value + (lost + noise(scale, EPSILON, LEAST));                              \
  }                                                                                    \
  INLINE T rounded_##T(T value) { return noisy_##T(value, 0, __builtin_fabs(value)); } \
  INLINE T add_##T(T a, T b) {                                                         \
    const T sum = a + b;                                                               \
    if (!NOISY) return sum;                                                            \
    const T lost = (a - (sum - (sum - a))) + (b - (sum - a));                          \
    return noisy_##T(sum, lost, __builtin_fabs(a) + __builtin_fabs(b));                \
  }                                                                                    \
  INLINE int equal_##T(T a, T b) {                                                     \
    const f64 room = NOISY ? 16 * host->amplitude * EPSILON * __builtin_fabs(a) : 0;   \
    return a == b || __builtin_fabs(a - b) < room;                                     \
  }                                                                                    \
  INLINE T min_##T(T a, T b) { return a < b || a != a ? a : b; }                       \
  INLINE T max_##T(T a, T b) { return a > b || a != a ? a : b; }                       \
  INLINE T total_##T(f64 sum, f64 squares, i64 terms) {                                \
    if (!NOISY) return sum;                                                            \
    const f64 walk = __builtin_sqrt(min_integer(terms, LONGEST_CHAIN));                \
    return noisy_##T(sum, 0, walk * (__builtin_sqrt(squares) + __builtin_fabs(sum)));  \
  }

FLOAT_OPERATIONS(f32, 0x1p-23, 0x1p-149, 8192)
FLOAT_OPERATIONS(f64, 0x1p-52, 0, __INT64_MAX__)

/* An array statement that reads its own target keeps its writes here until it has read all. */
struct Write {
  i64 position;
  union {
    f64 real;
    i64 integer;
  };
};

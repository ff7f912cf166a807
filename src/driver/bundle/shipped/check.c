/* What the programs that run test vectors share. Their data is little-endian. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Woverlength-strings"

static int64_t dojo_compared;

static inline void dojo_give_up(const char *cause) {
  fprintf(stderr, "error: %s\n", cause);
  exit(1);
}

/* Zeros, if the pattern is empty. */
static inline void *dojo_repeated(size_t bytes, size_t length, const char *pattern) {
  char *array = (char *)calloc(bytes + 1, 1);
  if (!array) dojo_give_up("not enough memory");
  for (size_t done = 0; length > 0 && done < bytes; done += length) {
    memcpy(array + done, pattern, bytes - done < length ? bytes - done : length);
  }
  return array;
}

#define DOJO_READER(name, type)                                          \
  static inline double dojo_read_##name(const void *array, int64_t at) { \
    type value;                                                          \
    memcpy(&value, (const char *)array + at * sizeof value, sizeof value); \
    return (double)value;                                                \
  }
DOJO_READER(f32, float)
DOJO_READER(f64, double)
DOJO_READER(i8, int8_t)
DOJO_READER(u8, uint8_t)
DOJO_READER(i16, int16_t)
DOJO_READER(u16, uint16_t)
DOJO_READER(i32, int32_t)
DOJO_READER(u32, uint32_t)
DOJO_READER(i64, int64_t)

static inline double dojo_read_bool(const void *array, int64_t at) {
  return dojo_read_u8(array, at) != 0;
}

static inline double dojo_read_bf16(const void *array, int64_t at) {
  const uint32_t bits = (uint32_t)dojo_read_u16(array, at) << 16;
  return dojo_read_f32(&bits, 0);
}

static inline double dojo_read_f16(const void *array, int64_t at) {
  const int bits = (int)dojo_read_u16(array, at);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31) return NAN;
  const double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 ? -size : size;
}

/* Up to `excused` of the values may be wrong. */
static inline void dojo_compare(const char *name, const void *array,
                                double (*read)(const void *, int64_t), int64_t excused,
                                double tolerance, int64_t count, const char *positions,
                                const char *values) {
  for (int64_t number = 0; number < count; ++number, ++dojo_compared) {
    const long long at = (long long)dojo_read_i64(positions, number);
    const double found = read(array, at);
    const double wanted = dojo_read_f64(values, number);
    if (fabs(found - wanted) <= tolerance || excused-- > 0) continue;
    fprintf(stderr, "error: element %lld of %s is %.9g, and should be %.9g within %.3g\n", at, name,
            found, wanted, tolerance);
    exit(1);
  }
}

static inline int dojo_report(const char *library) {
  printf("%s: %lld outputs agree with the test vectors\n", library, (long long)dojo_compared);
  return 0;
}

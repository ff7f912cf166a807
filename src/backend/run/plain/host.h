/* What a plain program is given. Both Dojo and the program's C include this. */
#ifndef DOJO_RUN_PLAIN_HOST_H
#define DOJO_RUN_PLAIN_HOST_H

struct PlainHost {
  /* The parameters that are not sizes, in order; and the values of Program::all_sizes(). */
  void* const* arrays;
  const __INT64_TYPE__* sizes;
  /* A flag for each branch of each `if`, set when it runs. */
  unsigned char* branches;

  /* Of the noise, in units in the last place. Its sign mirrors the draws. */
  double amplitude;
  __UINT64_TYPE__ seed;
  /* The byte that temporaries start with. */
  int fill;
  /* A `while` is given up after this many steps. The most that any took is left in `longest`. */
  __INT64_TYPE__ most_steps;
  __INT64_TYPE__* longest;

  /* Memory that lasts until the slot is asked for again. Null if there is not enough. */
  void* (*reserve)(void* pool, int slot, __INT64_TYPE__ bytes);
  void* pool;

  /* The interpreter's own operations, so that their meaning is written once. */
  __INT64_TYPE__ (*apply_integer)(int op, int type, __INT64_TYPE__ a, __INT64_TYPE__ b);
  double (*apply_real)(int op, int type, double a, double b);
  __INT64_TYPE__ (*saturate)(double value, int type);
  unsigned short (*to_f16)(double value);
  unsigned short (*to_bf16)(double value);
  /* The value of each bit pattern. */
  const float* from_f16;
  const float* from_bf16;
};

enum PlainStatus { kPlainDone, kPlainOutOfBounds, kPlainRaised, kPlainEndless, kPlainOutOfMemory };

#endif

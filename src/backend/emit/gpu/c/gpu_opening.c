// The start of a GPU's source.
/* $name$: made by Dojo. $name$.h says how to call it. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
$first_lines$#include "$name$.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__FAST_MATH__) || defined(__USE_FAST_MATH__)
#error "this code needs IEEE arithmetic: build it without -ffast-math and --use_fast_math"
#endif

/* A kernel need not use all that it names. */
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#ifdef __NVCC__
#pragma nv_diag_suppress 177, 186, 550
#endif

#ifdef __cplusplus
#include <cuda_runtime.h>
#include <math.h>

#include <initializer_list>
#define DOJO_LIST(...) std::initializer_list<i64>{__VA_ARGS__}.begin()
#define DOJO_EXPORT extern "C"
#else
#define DOJO_LIST(...) (const i64[]){__VA_ARGS__}
#define DOJO_EXPORT
#endif
#define DOJO_INLINE static inline
#define DOJO_LINE $line$


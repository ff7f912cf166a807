// The start of a CPU's source.
/* $name$: made by Dojo. $name$.h says how to call it. */
$first_lines$#include "$name$.h"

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

#define DOJO_THREADS $threads$
#define DOJO_LINE $line$

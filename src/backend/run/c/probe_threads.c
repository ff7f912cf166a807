// Comes before each probe.

#include <stdint.h>
#ifdef _OPENMP
#include <omp.h>
#else
static int omp_get_max_threads(void) { return 1; }
static int omp_get_num_threads(void) { return 1; }
static int omp_get_thread_num(void) { return 0; }
#endif
static int team(void) { return omp_get_max_threads() < THREADS ? omp_get_max_threads() : THREADS; }

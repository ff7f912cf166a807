// For a library that has parallel loops.

#ifdef _OPENMP
#include <omp.h>

#ifdef __unix__
#include <pthread.h>

/* Counting the cores takes a system call, which is long beside a small layer. So a thread's answer
   stands for a millisecond. A race only makes it count again, or use another's for as long. */
static int dojo_count_cores(void) {
  static pthread_t asker;
  static long long tick;
  static int cores;
  const long long now = (long long)(omp_get_wtime() * 1e3);
  if (__atomic_load_n(&tick, __ATOMIC_ACQUIRE) != now ||
      __atomic_load_n(&asker, __ATOMIC_RELAXED) != pthread_self()) {
    __atomic_store_n(&cores, omp_get_num_procs(), __ATOMIC_RELAXED);
    __atomic_store_n(&asker, pthread_self(), __ATOMIC_RELAXED);
    __atomic_store_n(&tick, now, __ATOMIC_RELEASE);
  }
  return __atomic_load_n(&cores, __ATOMIC_RELAXED);
}
#else
#define dojo_count_cores omp_get_num_procs
#endif

/* The answer is kept in *workers, which starts at 0. */
static int dojo_count_workers(int *workers) {
  if (*workers > 0) return *workers;
  const int allowed = omp_get_max_threads() < DOJO_THREADS ? omp_get_max_threads() : DOJO_THREADS;
  const int cores = allowed > 1 ? dojo_count_cores() : 1;
  return *workers = cores < allowed ? cores : allowed;
}

/* After fork, GNU OpenMP would wait for threads that the child lacks, so they are ended first. */
#if defined(__unix__) && !defined(KMP_VERSION_MAJOR)
static void dojo_end_threads(void) { omp_pause_resource_all(omp_pause_soft); }

__attribute__((constructor)) static void dojo_watch_forks(void) {
  pthread_atfork(dojo_end_threads, NULL, NULL);
}
#endif
#endif

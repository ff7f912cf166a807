// For a library that has parallel loops.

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

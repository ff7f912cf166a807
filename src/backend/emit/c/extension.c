// Asks the processor for an extension.

#if DOJO_NATIVE
#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif
static bool dojo_has_$name$(void) {
  static int known = -1; /* A virtual machine takes a long time to answer. */
  int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (answer >= 0) return answer;
#ifdef __x86_64__
  unsigned words[4] = {0};
  __get_cpuid_count(7, $word$ / 4, &words[0], &words[1], &words[2], &words[3]);
  answer = words[$word$ % 4] >> $bit$ & 1;
#else
  answer = getauxval($word$) >> $bit$ & 1;
#endif
  __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
  return answer;
}
#endif

// Asks the processor for an extension.

#if DOJO_NATIVE
#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif
__attribute__((noinline, cold)) static bool dojo_ask_for_$name$(void) {
  bool answer;
#ifdef __x86_64__
  unsigned words[4] = {0};
  __get_cpuid_count(7, $word$ / 4, &words[0], &words[1], &words[2], &words[3]);
  answer = (words[$word$ % 4] & $bits$) == $bits$;
  if (answer && $state$) {
    /* Linux must allow these registers: arch_prctl(ARCH_REQ_XCOMP_PERM, state). */
    long result = 158;
    __asm__ volatile("syscall" : "+a"(result) : "D"(0x1023L), "S"($state$L) : "rcx", "r11", "memory");
    answer = result == 0;
  }
#else
  answer = (getauxval($word$) & $bits$) == $bits$;
#endif
  return answer;
}
static inline bool dojo_has_$name$(void) {
  static int known = -1; /* A virtual machine takes a long time to answer. */
  int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (answer < 0) __atomic_store_n(&known, answer = dojo_ask_for_$name$(), __ATOMIC_RELAXED);
  return answer;
}
#endif

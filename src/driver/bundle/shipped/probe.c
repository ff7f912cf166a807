/* Compiles, and returns 0, where the target that WANTS_... names can run. */
#if defined(WANTS_rvv)
#include <sys/auxv.h>
#endif

int main(void) {
#if defined(WANTS_portable)
  return 0;
#elif defined(WANTS_x86_64) && defined(__x86_64__)
  return 0;
#elif defined(WANTS_avx2) && defined(__x86_64__)
  return !DOJO_RUNS_avx2;
#elif defined(WANTS_avx512) && defined(__x86_64__)
  return !DOJO_RUNS_avx512;
#elif defined(WANTS_neon) && defined(__aarch64__)
  return 0;
#elif defined(WANTS_rvv) && defined(__riscv_v_min_vlen) && __clang_major__ >= 19
  if (!(getauxval(AT_HWCAP) >> ('V' - 'A') & 1)) return 1;
  /* T-Head's first cores say V of a draft, which refuses this setting by the sign of vtype. */
  long type;
  __asm__ volatile("vsetvli t0, zero, e8, m1, ta, ma\n\tcsrr %0, vtype" : "=r"(type) : : "t0");
  if (type < 0) return 1;
  unsigned long bytes;
  __asm__ volatile("csrr %0, vlenb" : "=r"(bytes));
  return 8 * bytes < __riscv_v_min_vlen;
#else
#error "this compiler cannot make the target's instructions"
#endif
}

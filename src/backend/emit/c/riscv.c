// The test for RISC-V's vectors.

#if DOJO_NATIVE
#include <riscv_vector.h>
#endif
#if DOJO_NATIVE && defined(__linux__) && __STDC_HOSTED__
unsigned long getauxval(unsigned long);
/* For functions that must get as far as returning an error on a processor without vectors. */
#define DOJO_ANYWHERE __attribute__((target("arch=rv64gc")))
DOJO_ANYWHERE static bool dojo_processor_suits(void) {
  if (!(getauxval(16 /* AT_HWCAP */) >> ('V' - 'A') & 1)) return false;
  unsigned long bytes;
  __asm__ volatile("csrr %0, 0xC22 # vlenb" : "=r"(bytes));
  return bytes >= $bytes$;
}
#else
$otherwise$#endif

// Turns an x86 target's features on, for the rest of the file.

#if DOJO_NATIVE
/* For functions that must get as far as returning an error on any x86-64. */
#define DOJO_ANYWHERE __attribute__((target("no-avx")))
#define DOJO_HAS_FEATURES ($test$)
DOJO_ANYWHERE static bool dojo_processor_suits(void) {
  return DOJO_HAS_FEATURES || (__builtin_cpu_init(), DOJO_HAS_FEATURES);
}
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("$features$"))), apply_to = function)
#else
#pragma GCC target("$features$")
#endif
#else
$otherwise$#endif

// Whether the compiler can use the target's instructions.

/* Define DOJO_PORTABLE to do without the target's instructions. */
#if $condition$ && !defined(DOJO_PORTABLE)
#define DOJO_NATIVE 1
#else
#define DOJO_NATIVE 0
#endif

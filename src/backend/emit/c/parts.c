// Lets Dojo compile a large model on several cores.
/* With DOJO_PARTS, each DOJO_PART compiles a share of the kernels, and no DOJO_PART the rest. */
#if !defined(DOJO_PARTS)
#define DOJO_HAS_KERNEL(number) 1
#elif defined(DOJO_PART)
#define DOJO_HAS_KERNEL(number) ((number) % DOJO_PARTS == DOJO_PART)
#else
#define DOJO_HAS_KERNEL(number) 0
#endif


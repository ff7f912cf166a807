// For Arm code that uses extensions.

#if DOJO_NATIVE
#define DOJO_ANYWHERE
/* Lets the assembler take the instruction that follows, unless the compiler's flags already do. */
#if defined(__ARM_FEATURE_DOTPROD) && defined(__ARM_FEATURE_MATMUL_INT8) && defined(__ARM_FEATURE_BF16)
#define DOJO_EXTENDED ""
#else
#define DOJO_EXTENDED ".arch armv8.6-a+fp16+sve\n\t"
#endif
#define dojo_processor_suits() ($test$)
#else
$otherwise$#endif

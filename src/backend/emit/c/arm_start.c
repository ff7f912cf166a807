// For Arm code that uses extensions.

#if DOJO_NATIVE
#define DOJO_ANYWHERE
#define dojo_processor_suits() ($test$)
#else
$otherwise$#endif

// Ends x86_start.c.

#if DOJO_NATIVE && defined(__clang__)
#pragma clang attribute pop
#endif

// Ends section_start.c.
#if DOJO_NATIVE && defined(__clang__)
#pragma clang attribute pop
#elif DOJO_NATIVE
#pragma GCC pop_options
#endif

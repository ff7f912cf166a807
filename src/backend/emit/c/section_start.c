// Turns on the features of one of a file's x86 targets.
#if DOJO_NATIVE && defined(__clang__)
#pragma clang attribute push(__attribute__((target("$features$"))), apply_to = function)
#elif DOJO_NATIVE
#pragma GCC push_options
#pragma GCC target("$features$$tuning$")
#endif

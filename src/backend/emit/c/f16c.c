// The one feature that not every compiler can test.

/* Only a virtual machine would have AVX2 without it, and older compilers cannot ask. */
#if __GNUC__ >= 11 || __clang_major__ >= 19
#define DOJO_HAS_F16C __builtin_cpu_supports("f16c")
#else
#define DOJO_HAS_F16C true
#endif

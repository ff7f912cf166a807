// The macros through which a device's code is OpenCL.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define DOJO_INLINE static inline
#define DOJO_KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define DOJO_GLOBAL __global
#define DOJO_LOCAL __local
#define DOJO_RESTRICT restrict
#define DOJO_SHARED __local __attribute__((aligned(16)))
#define DOJO_THREAD ((int)get_local_id(0))
#define DOJO_BLOCK ((int)get_group_id(0))
#define DOJO_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define DOJO_RAISE(status, code) atomic_max(status, code)
#define DOJO_LOAD4(p) vload4(0, p)
#define DOJO_STORE4(p, a, b, c, d) vstore4((float4)(a, b, c, d), 0, p)
#define DOJO_LOAD4_ALIGNED(p) (*(__local const float4 *)(p))
#define DOJO_STORE4_ALIGNED(p, a, b, c, d) (*(__local float4 *)(p) = (float4)(a, b, c, d))


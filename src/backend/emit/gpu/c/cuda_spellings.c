// The macros through which a device's code is CUDA.
#undef DOJO_INLINE
#define DOJO_INLINE static __device__ __forceinline__
#define DOJO_KERNEL(threads) static __global__ void __launch_bounds__(threads)
#define DOJO_GLOBAL
#define DOJO_LOCAL
#define DOJO_RESTRICT __restrict__
#define DOJO_SHARED __shared__ __align__(16)
#define DOJO_THREAD ((int)threadIdx.x)
#define DOJO_BLOCK ((int)blockIdx.x)
#define DOJO_BARRIER() __syncthreads()
#define DOJO_RAISE(status, code) atomicMax(status, code)
#define DOJO_LOAD4_ALIGNED(p) (*(const float4 *)(p))
#define DOJO_STORE4_ALIGNED(p, a, b, c, d) (*(float4 *)(p) = make_float4(a, b, c, d))

/* A caller's array needs only its elements' alignment. */
DOJO_INLINE float4 DOJO_LOAD4(const float *p) {
  if ((uintptr_t)p % 16 == 0) return DOJO_LOAD4_ALIGNED(p);
  return make_float4(p[0], p[1], p[2], p[3]);
}

DOJO_INLINE void DOJO_STORE4(float *p, float a, float b, float c, float d) {
  if ((uintptr_t)p % 16 == 0) {
    DOJO_STORE4_ALIGNED(p, a, b, c, d);
  } else {
    p[0] = a, p[1] = b, p[2] = c, p[3] = d;
  }
}


// What the threads of a GPU's block compute together. Each result is joined in one fixed order.

//@helper team_sum(add) team_product(mul) team_max(max) team_min(min)
/* Every thread of the block calls this, and gets the result over its team of neighbours. */
$T $name($T value, int threads, DOJO_LOCAL $T *parts) {
  //@when cuda
  const int lanes = threads < 32 ? threads : 32;
  for (int gap = lanes / 2; gap > 0; gap /= 2) {
    value = dojo_$1_$T(value, __shfl_down_sync(~0u, value, gap, lanes));
  }
  if (threads <= 32) return __shfl_sync(~0u, value, 0, lanes);
  const int warp = DOJO_THREAD / 32, first = warp & -(threads / 32);
  __syncthreads();
  if (DOJO_THREAD % 32 == 0) parts[warp] = value;
  __syncthreads();
  value = parts[first];
  for (int next = 1; next < threads / 32; ++next) value = dojo_$1_$T(value, parts[first + next]);
  return value;
  //@else
  const int own = DOJO_THREAD, place = own & (threads - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  parts[own] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int gap = threads / 2; gap > 0; gap /= 2) {
    if (place < gap) parts[own] = dojo_$1_$T(parts[own], parts[own + gap]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return parts[own - place];
}

//@helper plain_quotient(/) plain_remainder(%)
/* Of a number that is not negative, by a positive one. */
$T $name($T a, $T b) {
  //@else
  return ($T)(($U)a $1 ($U)b);
}

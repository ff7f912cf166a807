// Arithmetic on sizes that notes overflow, and the sharing of loops among threads.

//@helper checked_add(add) checked_mul(mul)
i64 $name(i64 a, i64 b, bool *overflow) {
  //@else
  i64 result;
  *overflow |= __builtin_$1_overflow(a, b, &result);
  return result;
}

//@helper array_bytes
/* As in NumPy, the other dimensions must not overflow even if one is 0. */
i64 $name(i64 bytes, int rank, const i64 *shape, bool *overflow) {
  //@else
  bool is_empty = false;
  for (int axis = 0; axis < rank; ++axis) {
    is_empty |= shape[axis] <= 0;
    bytes = $checked_mul(bytes, $max(shape[axis], 1), overflow);
  }
  *overflow |= (u64)bytes > PTRDIFF_MAX;
  return is_empty ? 0 : bytes;
}

//@helper region_end
/* Where a part of the workspace ends, if each of its copies takes whole cache lines. */
i64 $name(i64 start, i64 bytes, i64 copies, bool *overflow) {
  //@else
  const i64 padded = $checked_add(bytes, DOJO_LINE - 1, overflow) & -DOJO_LINE;
  const i64 end = $checked_add(start, $checked_mul(padded, copies, overflow), overflow);
  *overflow |= (u64)end > PTRDIFF_MAX - DOJO_LINE;
  return end;
}

//@helper iterations
i64 $name(i64 start, i64 stop, i64 step) {
  //@else
  if (step > 0) return start < stop ? (stop - start - 1) / step + 1 : 0;
  return start > stop ? (start - stop - 1) / -step + 1 : 0;
}

//@helper share
/* The first iteration of a worker's share. */
static inline i64 $name(i64 count, int worker, int workers) {
  //@else
  return count / workers * worker + $min(count % workers, worker);
}

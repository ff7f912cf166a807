// Types, and operations that make vectors, take them apart and reduce them.

//@helper type
//@when scalar bool
//@when scalar
typedef $ctype $T;
//@when gpu
typedef $ctype$N $T;
//@when avx512 bool
typedef u$N $T;
//@when bool full
typedef i32$x $T;
//@when bool
typedef i64$x $T;
//@when i64
typedef long long $T __attribute__((vector_size($bytes)));
//@else
typedef $E $T __attribute__((vector_size($bytes)));

//@helper splat
$T $name($E a) {
  //@when scalar
  return a;
  //@when avx512 bool
  return ($T)-a;
  //@when bool
  return ($T){0} - (int)a;
  //@else
  return ($T){$each(a)};
}

//@helper iota
$T $name(void) {
  //@else
  return ($T){$each(#)};
}

//@helper lane
$E $name($T a, i64 lane) {
  //@when avx512 bool
  return (a >> (lane & ($N - 1))) & 1;
  //@else
  return a[lane & ($N - 1)];
}

//@helper low(0) high($n)
$H $name($T a) {
  //@when avx512 bool
  return ($H)(a >> $1);
  //@when bool
  return ($H)DOJO_SHUFFLE(a, a, $indices($1 + # / 2));
  //@else
  return (union { $T whole; struct { $H low, high; }; }){a}.$op;
}

//@helper join
$T $name($H low, $H high) {
  //@when avx512 bool
  return __builtin_ia32_kunpckhi(high, low);
  //@when bool
  return DOJO_SHUFFLE(($T)low, ($T)high, $indices(2 * #));
  //@else
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(low, high, $each(#));
#else
  return (union { $H halves[2]; $T whole; }){{low, high}}.whole;
#endif
}

//@helper reverse
$T $name($T a) {
  //@else
  return DOJO_SHUFFLE(a, a, $indices($N - 1 - #));
}

//@helper bits
$U $name($T a) {
  //@when scalar
  const union { $T number; $U bits; } both = {a};
  return both.bits;
  //@else
  return ($U)a;
}

//@helper from_bits
$T $name($U a) {
  //@when scalar
  const union { $U bits; $T number; } both = {a};
  return both.number;
  //@else
  return ($T)a;
}

//@helper lookup
/* The entry that the low five bits of each lane of `at` choose. */
$T $name(const $E table[32], $T at) {
  //@when avx512
  const $T low = $load(table), high = $load(table + 16);
#ifdef __clang__
  return __builtin_ia32_vpermi2varps512(low, ($I)at, high);
#else
  return __builtin_shuffle(low, high, ($I)at);
#endif
}

//@helper reduce_sum(add) reduce_product(mul) reduce_larger(larger) reduce_smaller(smaller)
$E $name($T a) {
  //@when lanes2
  return dojo_$1_$E(dojo_lane_$T(a, 0), dojo_lane_$T(a, 1));
  //@when lanes4 bytes4
  a = dojo_$1_$T(a, DOJO_SHUFFLE(a, a, 2, 3, 2, 3));
  return dojo_$1_$E(a[0], a[1]);
  //@else
  return dojo_$op_$H(dojo_$1_$H($low(a), $high(a)));
}

//@helper reduce_max(larger) reduce_min(smaller)
$E $name($T a) {
  //@when float
  return dojo_any_$M($is_nan(a)) ? __builtin_nan$f("") : dojo_reduce_$1_$T(a);
  //@else
  return dojo_reduce_$1_$T(a);
}

// Arithmetic, lane by lane. Integers wrap, and nothing traps.

//@helper mul
$T $name($T a, $T b) {
  //@when cuda float
#ifdef __CUDA_ARCH__
  return $either(__fmul_rn, __dmul_rn)(a, b); /* nvcc never contracts this, whatever its flags. */
#else
  return a * b;
#endif
}

//@helper add(+) sub(-) mul(*) div(/)
$T $name($T a, $T b) {
  //@when signed
  return ($T)(($U)a $1 ($U)b);
  //@else
  return a $1 b;
}

//@helper bit_and(&) bit_or(|) bit_xor(^)
$T $name($T a, $T b) {
  //@else
  return a $1 b;
}

//@helper neg(-) bit_not(~)
$T $name($T a) {
  //@when signed
  return ($T)$1($U)a;
  //@else
  return $1a;
}

//@helper abs
$T $name($T a) {
  //@when unsigned
  return a;
  //@when signed
  const $T sign = a >> ($w - 1);
  return $sub(a ^ sign, sign);
  //@when scalar
  return __builtin_fabs$f(a);
  //@else
  return ($T)(($I)a & INT$w_MAX);
}

//@helper flip_sign
/* a, negated where `sign` has its sign bit set. */
$T $name($T a, $T sign) {
  //@else
  return ($T)(($I)a ^ (($I)sign & INT$w_MIN));
}

//@helper fma
$T $name($T a, $T b, $T c) {
  //@when !fma
  return a * b + c;
  //@when scalar
  return __builtin_fma$f(a, b, c);
  //@when avx512 full
  return __builtin_ia32_vfmadd$p512_mask(a, b, c, ($M)-1, 4);
  //@when avx
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  return __builtin_ia32_vfmadd$p$suffix(a, b, c);
#endif
  //@when neon
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#elif __has_builtin(__builtin_aarch64_fmav$N$mode)
  return __builtin_aarch64_fmav$N$mode(a, b, c);
#else
  __asm__("fmla %0.$arrangement, %1.$arrangement, %2.$arrangement" : "+w"(c) : "w"(a), "w"(b));
  return c;
#endif
  //@when rvv
  return __builtin_elementwise_fma(a, b, c);
  //@else
  for (int lane = 0; lane < $N; ++lane) c[lane] = __builtin_fma$f(a[lane], b[lane], c[lane]);
  return c;
}

//@helper larger(>, max) smaller(<, min)
/* Gives a if either is NaN. */
$T $name($T a, $T b) {
  //@when scalar
  return b $1 a ? b : a;
  //@when sse2 float full
  return __builtin_ia32_$2$p(b, a);
  //@when avx float
  $T result;
  __asm__("v$2$p %1, %2, %0" : "=v"(result) : "v"(a), "v"(b));
  return result;
  //@when avx512|avx2 avx512|bytes4 integer
  $T result;
  __asm__("vp$2$s$p %1, %2, %0" : "=v"(result) : "v"(a), "v"(b));
  return result;
  //@else
  return $blend(($I)(b $1 a), b, a);
}

//@helper max(>, larger) min(<, smaller)
$T $name($T a, $T b) {
  //@when scalar integer
  return b $1 a ? b : a;
  //@when integer
  return dojo_$2_$T(a, b);
  //@when scalar
  return b != b ? b : dojo_$2_$T(a, b);
  //@when neon
  __asm__("f$op %0.$arrangement, %1.$arrangement, %2.$arrangement" : "=w"(a) : "w"(a), "w"(b));
  return a;
  //@when avx512
  /* b is tested, since a is the one that a reduction waits for. */
  const $M is_number = $equal(b, b);
  __asm__("v$op$p %1, %0, %0%{%2%}" : "+v"(b) : "v"(a), "Yk"(is_number));
  return b;
  //@else
  return ($T)(($I)dojo_$2_$T(a, b) | ($I)(b != b));
}

//@helper shift_left
$T $name($T a, $T b) {
  //@when scalar
  return ($U)b < $w ? ($T)(($U)a << b) : 0;
  //@else
  return ($T)(($U)a << (($U)b & ($w - 1))) & ($T)(($U)b < $w);
}

//@helper shift_right
$T $name($T a, $T b) {
  //@when scalar unsigned
  return b < $w ? a >> b : 0;
  //@when scalar
  return a >> (($U)b < $w ? b : $w - 1);
  //@when unsigned
  return (a >> (b & ($w - 1))) & ($T)(b < $w);
  //@else
  return a >> ((b | ($T)(($U)b >= $w)) & ($w - 1));
}

//@helper dot_halves
$T $name($T a, $T b) {
  //@when avx vector
  $T result;
  __asm__("vpmaddwd %2, %1, %0" : "=v"(result) : "v"(a), "v"(b));
  return result;
  //@when sse2 full
  __asm__("pmaddwd %1, %0" : "+x"(a) : "x"(b));
  return a;
  //@else
  const $T low_a = ($T)(($U)a << 16) >> 16, low_b = ($T)(($U)b << 16) >> 16;
  return $add(low_a * low_b, (a >> 16) * (b >> 16));
}

//@helper quotient
/* Rounds down. The divisor is a positive constant. */
$T $name($T a, $E divisor) {
  //@when unsigned
  return a / divisor;
  //@when gpu
  const $T sign = a >> ($w - 1);
  return ($T)(($U)(a ^ sign) / (u$w)divisor) ^ sign;
  //@else
  if ((divisor & (divisor - 1)) == 0) return a >> __builtin_ctzll(divisor);
  const $T sign = a >> ($w - 1);
  return ($T)(($U)(a ^ sign) / (u$w)divisor) ^ sign;
}

//@helper remainder
$T $name($T a, $E divisor) {
  //@else
  if ((divisor & (divisor - 1)) == 0) return a & (divisor - 1);
  return ($T)(($U)a - ($U)$quotient(a, divisor) * (u$w)divisor);
}

//@helper safe_divisor
/* 1 in place of 0 and -1, which could trap. Division has no branches, since one in a subscript
   keeps GCC from seeing how the address moves with a loop. */
$T $name($T b) {
  //@else
  return b ^ ((b ^ 1) & -($T)(($U)b + 1 <= 1));
}

//@helper floor_div
$T $name($T a, $T b) {
  //@when scalar unsigned
  return b == 0 ? 0 : a / b;
  //@when scalar signed
  const $T divisor = $safe_divisor(b);
  const $T quotient = a / divisor - ((a % divisor != 0) & ((a ^ b) < 0));
  /* The factor is b if that was replaced, and otherwise 1. */
  return $mul(quotient, b ^ divisor ^ 1);
  //@when scalar f32
  return (f32)dojo_floor_div_f64(a, b);
  //@when scalar
  /* As in NumPy, this agrees with the remainder, which floor(a / b) need not. */
  if (b == 0) return a / b;
  const f64 rest = __builtin_fmod(a, b);
  const f64 whole = __builtin_round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
  return whole == 0 ? __builtin_copysign(0.0, a / b) : whole;
  //@else
  return dojo_floor_div_by_lanes_$T(a, b);
}

//@helper mod
$T $name($T a, $T b) {
  //@when scalar unsigned
  return b == 0 ? 0 : a % b;
  //@when scalar signed
  const $T rest = a % $safe_divisor(b);
  return rest + (b & -($T)((rest != 0) & ((a ^ b) < 0)));
  //@when scalar
  const $T rest = __builtin_fmod$f(a, b);
  if (rest == 0) return __builtin_copysign$f(0.0$f, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
  //@else
  return dojo_mod_by_lanes_$T(a, b);
}

//@helper floor_div_by_lanes(floor_div) mod_by_lanes(mod) pow_by_lanes(pow)
$T $name($T a, $T b) {
  //@else
  $E left[$N], right[$N];
  $store(left, a);
  $store(right, b);
  for (int lane = 0; lane < $N; ++lane) left[lane] = dojo_$1_$E(left[lane], right[lane]);
  return $load(left);
}

//@helper sqrt
$T $name($T a) {
  //@when scalar
  return __builtin_sqrt$f(a);
  //@when avx
  __asm__("vsqrt$p %0, %0" : "+v"(a));
  return a;
  //@when sse2 full
  __asm__("sqrt$p %0, %0" : "+x"(a));
  return a;
  //@when neon
  __asm__("fsqrt %0.$arrangement, %0.$arrangement" : "+w"(a));
  return a;
  //@when rvv
  return __builtin_elementwise_sqrt(a);
  //@else
  return ($T){$each(__builtin_sqrt$f(a[#]))};
}

//@helper round
$T $name($T a) {
  //@when scalar
  return __builtin_rint$f(a);
  //@when avx|neon
  return $round_to_nearest(a);
  //@else
  /* From this size on every value is whole, so adding it rounds. */
  const $T whole = $splat(0x1p$mantissa);
  const $T size = $abs(a);
  return $select($less(size, whole), $flip_sign(size + whole - whole, a), a);
}

//@helper floor(greater, -, down) ceil(less, +, up)
$T $name($T a) {
  //@when scalar
  return __builtin_$op$f(a);
  //@when avx|neon
  return dojo_round_$3_$T(a);
  //@else
  const $T near = $round(a);
  const $T result = $select(dojo_$1_$T(near, a), near $2 1, near);
  return $flip_sign($abs(result), a);
}

//@helper round_to_nearest(8, n) round_down(9, m) round_up(10, p)
$T $name($T a) {
  //@when neon
  __asm__("frint$2 %0.$arrangement, %0.$arrangement" : "+w"(a));
  return a;
  //@when avx512
  __asm__("vrndscale$p %1, %0, %0" : "+v"(a) : "n"($1));
  return a;
  //@when avx2
  __asm__("vround$p %1, %0, %0" : "+x"(a) : "n"($1));
  return a;
}

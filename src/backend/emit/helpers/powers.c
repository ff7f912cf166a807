// Powers. In f64 the logarithm and the exponential carry their rounding errors in a second number,
// so that a power that f64 can hold, such as 10 ** 3, is exact.

//@helper log_in_two_parts
/* Of a positive normal x: n ln 2 + 2 atanh(s), as in log. */
$T $name($T x, $T *low) {
  //@else
  const $T whole = $splat(0x1p52);
  const $U least = ($U)$splat(0x1.6a09e667f3bcdp-1);
  const $U bits = ($U)x + (($U)$splat(1) - least);
  const $T f = ($T)((bits & (((u64)1 << 52) - 1)) + least) - 1;
  const $T n = ($T)((bits >> 52) | ($U)whole) - (whole + 1023);

  const $T divisor = f + 2, divisor_low = f - (divisor - 2), inverse = 1 / divisor;
  const $T s = f * inverse, s_low = $fma(-s, divisor_low, $fma(-s, divisor, f)) * inverse;
  const $T z = s * s, z_low = $fma(s + s, s_low, $fma(s, s, -z));
  const $T cube = z * s, cube_low = $fma(z, s_low, $fma(z_low, s, $fma(z, s, -cube)));
  $horner(p, z, 0.11723170160799075, 0.11706237148816372, 0.13334804663624336, 0.15384594963074136,
          0.181818183353876, 0.22222222221655907, 0.28571428571429364, 0.4);
  const $T two_thirds = $splat(0x1.5555555555555p-1);
  const $T series = $fma(p, z, two_thirds);
  const $T series_low = $fma(p, z, two_thirds - series) + 0x1.5555555555555p-55;
  const $T rest = cube * series;
  const $T rest_low = $fma(cube_low, series, $fma(cube, series_low, $fma(cube, series, -rest)));
  const $T near = (s + s) + rest;
  const $T near_low = (((s + s) - near) + rest) + $fma(s_low, $splat(2), rest_low);

  const $T octaves = n * 0x1.62e42fefa4p-1, high = octaves + near;
  *low = ((octaves - high) + near) + $fma(n, $splat(-0x1.8432a1b0e2634p-43), near_low);
  return high;
}

//@helper exp_of_two_parts
/* exp(high + low), where that is a normal number and low is below 1e-9. */
$T $name($T high, $T low) {
  //@else
  const $T shifted = $fma(high, $splat(0x1.71547652b82fep0), $round_by(0));
  const $T n = shifted - $round_by(0);
  const $T r = $fma(n, $splat(-0x1.62e42fefa4p-1), high);
  const $T r_low = $fma(n, $splat(0x1.8432a1b0e2634p-43), low);
  $horner(p, r, 1.608432667975492e-10, 2.0914685161418067e-09, 2.505207800522273e-08,
          2.7557273647451087e-07, 2.755731923995482e-06, 2.480158732554432e-05,
          0.00019841269841266415, 0.001388888888888375, 0.008333333333333333, 0.04166666666666667,
          0.16666666666666666);
  const $T linear = 1 + r, half = r * 0.5, quadratic = $fma(half, r, linear);
  const $T lost = ((1 - linear) + r) + $fma(half, r, linear - quadratic);
  const $T rest = $fma(r * r * r, p, lost);
  const $T near_one = quadratic + $fma(r_low, quadratic + rest, rest);
  return ($T)(($U)near_one + (($U)shifted << 52));
}

//@helper pow
$T $name($T a, $T b) {
  //@when scalar float
  return __builtin_pow$f(a, b);
  //@when scalar
  if ((i64)b < 0) return a == 1 || a == ($T)-1 ? (b & 1 ? a : 1) : 0;
  $T result = 1;
  for (; b != 0; b >>= 1, a = $mul(a, a)) {
    if (b & 1) result = $mul(result, a);
  }
  return result;
  //@when f32
  const f64$x logarithm = dojo_log_f64$x(dojo_cast_f64$x_$T(a));
  const f64$x power = dojo_exp_f64$x(dojo_mul_f64$x(logarithm, dojo_cast_f64$x_$T(b)));
  const $T result = dojo_cast_$T_f64$x(power);
  /* Negative bases and forms such as 0 ** 0 are left to libm. */
  const $M is_rare = $is_nan(result) | dojo_less_$I(($I)a, ($I){0});
  if (__builtin_expect(!dojo_any_$M(is_rare), 1)) return result;
  return $select(is_rare, $pow_by_lanes(a, b), result);
  //@when f64 fma
  const $T size = $abs(a), zero = $splat(0), infinity = $splat(__builtin_inf());
  $T log_low;
  const $T log_high = $log_in_two_parts(size, &log_low);
  const $T high = b * log_high, low = $fma(b, log_low, $fma(b, log_high, -high));
  const $M is_zero = $equal(size, zero) & $greater($abs(b), zero);
  const $T at_zero = $select($greater(b, zero), zero, infinity);
  const $T power = $select(is_zero, at_zero, $exp_of_two_parts(high, low));
  const $M is_whole = $equal($round(b), b);
  const $M is_odd = is_whole & $not_equal($round(b * 0.5) * 2, b);
  const $T result = $select(is_odd, $flip_sign(power, a), power);
  /* Results near the ends of the range, and forms such as 0 ** 0, are left to libm. */
  const $M is_normal = $greater_equal(size, $splat(0x1p-1022)) & $less(size, infinity);
  const $M is_real = is_whole | $greater(a, zero);
  const $M is_rare = ~(is_zero | (is_normal & is_real & $less($abs(high), $splat(707))));
  if (__builtin_expect(!dojo_any_$M(is_rare), 1)) return result;
  return $select(is_rare, $pow_by_lanes(a, b), result);
  //@else
  return $pow_by_lanes(a, b);
}

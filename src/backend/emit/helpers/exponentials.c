// Exponentials and logarithms. The polynomials are minimax fits of the relative error.

//@helper exp expm1 log log1p tanh erf sin cos
$T $name($T x) {
  //@when scalar
  return __builtin_$op$f(x);
}

//@helper call_exp(exp) call_expm1(expm1) call_log(log) call_log1p(log1p)
//@helper call_tanh(tanh) call_erf(erf) call_sin(sin) call_cos(cos)
static __attribute__((noinline)) $T $name($T x) {
  //@else
  return dojo_$1_$T(x);
}

//@helper round_by
/* Adding this rounds to a whole number n, and leaves n + bias in the low bits. */
$T $name(int bias) {
  //@else
  return $splat(0x1.8p$mantissa$f + bias);
}

//@helper less_octaves
/* x - n ln 2, with ln 2 in two parts of which the first has exact multiples. */
$T $name($T x, $T n) {
  //@else
  x = $fma(n, $splat($either(-0x1.62e4p-1f, -0x1.62e42fefa4p-1)), x);
  return $fma(n, $splat($either(-0x1.7f7d1cp-20f, 0x1.8432a1b0e2634p-43)), x);
}

//@helper exp_near_zero
$T $name($T r) {
  //@when f32
  $horner(p, r, 0.008289633f, 0.041898176f, 0.16667649f, 0.49999148f, 0.9999997f, 1.0f);
  return p;
  //@else
  $horner(p, r, 2.5005731185849613e-08, 2.7630375133480577e-07, 2.7557566138828053e-06,
          2.48014926943711e-05, 0.0001984126953311209, 0.0013888888944106666, 0.008333333333479378,
          0.04166666666652769, 0.16666666666666444, 0.5000000000000011, 1.0, 1.0);
  return p;
}

//@helper scale
/* p times 2 ** floor(n), in the lanes of the mask; 0 in the others. */
$T $name($T p, $T n, $M mask) {
  //@when avx512
  __asm__("vscalef$p %1, %0, %0%{%2%}%{z%}" : "+v"(p) : "v"(n), "Yk"(mask));
  return p;
}

//@helper exp
/* Lanes that would underflow to 0 are masked, since some processors are slow to underflow. */
$T $name($T x) {
  //@when avx512 f32 full
  /* n is a multiple of 1/32, whose fraction picks a power of 2 from the table. Nothing needs a
     clamp: p is always positive, and scaling by an infinite n gives infinity even from NaN. */
  static const f32 powers[32] = {
      1.0f, 1.0218972f, 1.0442737f, 1.0671405f, 1.0905077f, 1.1143868f, 1.1387886f, 1.1637249f,
      1.1892071f, 1.2152474f, 1.2418578f, 1.269051f, 1.2968396f, 1.3252367f, 1.3542556f, 1.38391f,
      1.4142135f, 1.4451808f, 1.4768262f, 1.5091645f, 1.5422108f, 1.5759809f, 1.6104903f,
      1.6457555f, 1.6817929f, 1.7186193f, 1.7562522f, 1.7947091f, 1.8340081f, 1.8741677f,
      1.9152066f, 1.9571441f};
  const $M counts = __builtin_ia32_cmpps512_mask(x, $splat(-104), 21 /* not less */, 0xffff, 4);
  const $T shifted = $fma(x, $splat(0x1.715476p0f), $splat(0x1.8p18f));
  const $T n = shifted - 0x1.8p18f;
  const $T r = $fma(n, $splat(0x1.05c61p-29f), $fma(n, $splat(-0x1.62e43p-1f), x));
  $horner(p, r, 0.5000009f, 1.0000147f, 1.0f);
  return $scale(p * $lookup(powers, shifted), n, counts);
  //@when avx512
  const $M counts = ~$less(x, $splat($either(-104, -746)));
  x = $smaller(x, $splat($either(89, 710)));
  const $T n = $fma(x, $splat(0x1.71547652b82fep0), $round_by(0)) - $round_by(0);
  return $scale($exp_near_zero($less_octaves(x, n)), n, counts);
  //@else
  const $M is_ordinary = $less($abs(x), $splat($either(87, 708)));
  if (__builtin_expect(dojo_any_$M(~is_ordinary), 0)) return $exp_of_extremes(x);
  const $T shifted = $fma(x, $splat(0x1.71547652b82fep0), $round_by(0));
  const $T p = $exp_near_zero($less_octaves(x, shifted - $round_by(0)));
  return ($T)(($U)p + (($U)shifted << $mantissa));
}

//@helper exp_of_extremes
/* Slower, and gives the same bits for ordinary arguments. */
$T $name($T x) {
  //@else
  const $U counts = ~($U)(x < $either(-104, -746));
  x = $smaller(($T)(($U)x & counts), $splat($either(89, 710)));
  const $T shifted = $fma(x, $splat(0x1.71547652b82fep0), $round_by(2 * $bias));
  const $T p = $exp_near_zero($less_octaves(x, shifted - $round_by(2 * $bias)));
  /* 2 ** n may be out of range, so it comes as two factors. */
  const $U first = ($U)shifted >> 1 << $mantissa;
  const $U second = (($U)shifted << $mantissa) - first;
  return p * ($T)first * ($T)(second & counts);
}

//@helper expm1_near_zero
$T $name($T r) {
  //@when f32
  $horner(p, r, 0.0013870656f, 0.008366262f, 0.041667435f, 0.16666546f, 0.49999997f);
  return $fma(r * r, p, r);
  //@else
  $horner(p, r, 2.089417946643482e-09, 2.5108680447076173e-08, 2.755732880472855e-07,
          2.755724516861478e-06, 2.48015872796352e-05, 0.0001984126988532919, 0.0013888888888893497,
          0.008333333333321799, 0.041666666666666685, 0.16666666666666677, 0.5);
  return $fma(r * r, p, r);
}

//@helper half_expm1
/* expm1(x) / 2, whose power of 2 is in range wherever expm1(x) is. */
$T $name($T x) {
  //@else
  const $T shifted = $fma(x, $splat(0x1.71547652b82fep0), $round_by($bias - 1));
  const $T p = $expm1_near_zero($less_octaves(x, shifted - $round_by($bias - 1)));
  const $T power = ($T)(($U)shifted << $mantissa);
  return $fma(power, p, power - 0.5$f);
}

//@helper expm1
$T $name($T x) {
  //@else
  const $T half = $half_expm1($smaller($larger(x, $splat(-40)), $splat($either(89, 710))));
  return $select($less($abs(x), $splat(0x1p-60)), x, half + half);
}

//@helper log_near_one
/* log(1 + f) is 2 atanh(s) for s = f / (2 + f), and 2 s is f - s f. */
$T $name($T f) {
  //@when f32
  const $T s = f / (f + 2), z = s * s;
  $horner(p, z, 0.29870808f, 0.39977583f, 0.66666776f);
  return $fma(s, $fma(p, z, -f), f);
  //@else
  const $T s = f / (f + 2), z = s * s;
  $horner(p, z, 0.14795707066941413, 0.15314078546641233, 0.1818356305227708, 0.22222198602122292,
          0.28571428742046967, 0.399999999994166, 0.6666666666666734);
  return $fma(s, $fma(p, z, -f), f);
}

//@helper log
$T $name($T x) {
  //@else
  const $T infinity = $splat(__builtin_inf()), zero = $splat(0), whole = $splat(0x1p$mantissa);
  const $M is_tiny = $less(x, $splat($either(0x1p-126f, 0x1p-1022)));
  const $T normal = $select(is_tiny, x * whole, x);
  /* Split it into 2 ** n times a value from sqrt(1/2) to sqrt(2). */
  const $U least = ($U)$splat(0x1.6a09e667f3bcdp-1);
  const $U bits = ($U)normal + (($U)$splat(1) - least);
  const $T near_one = ($T)((bits & (((u$w)1 << $mantissa) - 1)) + least);
  const $T biased = ($T)((bits >> $mantissa) | ($U)whole) - whole;
  const $T n = biased - $select(is_tiny, $splat($bias + $mantissa), $splat($bias));
  const $T result = $fma(n, $splat(0x1.62e42fefa39efp-1), $log_near_one(near_one - 1));
  const $T at_most_zero = $select($equal(x, zero), -infinity, $splat(__builtin_nan("")));
  return $select($greater(x, zero), $select($less(x, infinity), result, x), at_most_zero);
}

//@helper log1p
$T $name($T x) {
  //@else
  /* Adds back what rounding 1 + x lost. That is NaN at -1 and at infinity, where none is due. */
  const $T sum = x + 1;
  const $T lost = (x - (sum - 1)) / sum;
  const $T result = $log(sum) + $select($is_nan(lost), $splat(0), lost);
  return $select($equal(sum, $splat(1)), x, result);
}

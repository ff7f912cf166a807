// sin, cos and atan2. The rare lanes that hold huge angles go to libm.

//@helper less_half_turns
/* x - n pi, with pi in parts whose multiples are exact for angles that are not huge. */
$T $name($T x, $T n) {
  //@when f32 fma
  x = $fma(n, $splat(-0x1.921fb6p1f), x);
  x = $fma(n, $splat(0x1.777a5cp-24f), x);
  return $fma(n, $splat(0x1.ee59dap-49f), x);
  //@else
  x = $fma(n, $splat($either(-0x1.922p1f, -0x1.921fb544p1)), x);
  x = $fma(n, $splat($either(0x1.2aep-17f, -0x1.0b4611a6p-33)), x);
  x = $fma(n, $splat($either(0x1.deap-30f, -0x1.3198a2ep-68)), x);
  return $fma(n, $splat($either(-0x1.184698p-43f, -0x1.b839a252049c1p-103)), x);
}

//@helper is_huge_angle
$M $name($T size) {
  //@when f32 !fma
  return $greater(size, $splat(0x1p12f));
  //@else
  return $greater(size, $splat($either(0x1p17f, 0x1p20)));
}

//@helper sin_near_zero
$T $name($T r) {
  //@when f32
  const $T z = r * r;
  $horner(p, z, 2.5994664e-06f, -0.00019806842f, 0.00833303f, -0.16666658f);
  return $fma(p * z, r, r);
  //@else
  const $T z = r * r;
  $horner(p, z, 2.7214697065807803e-15, -7.643023432770587e-13, 1.6058941129012862e-10,
          -2.505210690631302e-08, 2.755731921158283e-06, -0.00019841269841212514,
          0.008333333333333207, -0.16666666666666666);
  return $fma(p * z, r, r);
}

//@helper sin_by_lanes(sin) cos_by_lanes(cos)
$T $name($T x, $M mask, $T others) {
  //@else
  $E angles[$N], results[$N];
  $store(angles, x);
  $store(results, others);
  DOJO_FOR_LANES(lane, dojo_lane_bits_$M(mask)) results[lane] = dojo_$1_$E(angles[lane]);
  return $load(results);
}

//@helper sin
$T $name($T x) {
  //@else
  const $T size = $abs(x);
  const $T shifted = $fma(size, $splat(0x1.45f306dc9c883p-2), $round_by(0));
  const $T near = $sin_near_zero($less_half_turns(size, shifted - $round_by(0)));
  const $T result = $flip_sign(near, ($T)((($U)shifted << ($w - 1)) ^ ($U)x));
  const $M is_huge = $is_huge_angle(size);
  if (__builtin_expect(!dojo_any_$M(is_huge), 1)) return result;
  return $sin_by_lanes(x, is_huge, result);
}

//@helper cos
$T $name($T x) {
  //@else
  /* cos(x) is sin(x - (n - 1/2) pi), negated for odd n. */
  const $T size = $abs(x);
  const $T shifted = $fma(size, $splat(0x1.45f306dc9c883p-2), $splat(0.5)) + $round_by(0);
  const $T near = $sin_near_zero($less_half_turns(size, shifted - $round_by(0) - 0.5$f));
  const $T result = $flip_sign(near, ($T)(($U)shifted << ($w - 1)));
  const $M is_huge = $is_huge_angle(size);
  if (__builtin_expect(!dojo_any_$M(is_huge), 1)) return result;
  return $cos_by_lanes(x, is_huge, result);
}

//@helper atan_up_to_one
$T $name($T slope) {
  //@when f32
  const $T z = slope * slope;
  $horner(p, z, 0.0029203282f, -0.01636643f, 0.04320933f, -0.07551989f, 0.10665892f, -0.14211024f,
          0.19993769f, -0.33333153f);
  return $fma(p * z, slope, slope);
  //@else
  const $T z = slope * slope;
  $horner(p, z, -1.1832505417555692e-05, 0.0001368724853148122, -0.0007518472526973822,
          0.002622977891906089, -0.006575683344151699, 0.012756172907694298, -0.020238706986393514,
          0.027567942297344678, -0.033750132001619734, 0.03872640214042632, -0.04308119655330471,
          0.04752086773576656, -0.05261265735709454, 0.05882074956371294, -0.06666636435777692,
          0.07692305354678655, -0.09090908969557403, 0.11111111107234799, -0.14285714285648404,
          0.19999999999999554, -0.3333333333333333);
  return $fma(p * z, slope, slope);
}

//@helper atan2
$T $name($T y, $T x) {
  //@when scalar
  return __builtin_atan2$f(y, x);
  //@else
  const $M is_steep = $greater($abs(y), $abs(x));
  const $T rise = $abs($select(is_steep, x, y)), run = $abs($select(is_steep, y, x));
  const $T slope = $select($equal(rise, run), $select($equal(run, $splat(0)), run, $splat(1)),
                           rise / run);
  $T angle = $atan_up_to_one(slope);
  angle = $select(is_steep, $splat(0x1.921fb54442d18p0) - angle, angle);
  angle = $select(dojo_less_$I(($I)x, ($I){0}), $splat(0x1.921fb54442d18p1) - angle, angle);
  return $flip_sign(angle, y);
}

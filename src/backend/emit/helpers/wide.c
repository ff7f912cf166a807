// A vector that fills two registers is a pair, because GCC scalarises such vector types.

//@helper type
//@when wide
typedef struct { $H low, high; } $T;

//@helper low high
$H $name($T a) {
  //@when wide
  return a.$op;
}

//@helper join
$T $name($H low, $H high) {
  //@when wide
  return ($T){low, high};
}

//@helper splat
$T $name($E a) {
  //@when wide
  return $join(dojo_splat_$H(a), dojo_splat_$H(a));
}

//@helper iota
$T $name(void) {
  //@when wide
  return $join(dojo_iota_$H(), dojo_iota_$H() + $n);
}

//@helper lane
$E $name($T a, i64 lane) {
  //@when wide
  return dojo_lane_$H(lane < $n ? a.low : a.high, lane);
}

//@helper shuffle
$T $name($T a, $T b, $each(int l#)) {
  //@when wide
  const $H parts[] = {a.low, a.high, b.low, b.high};
  const int at[] = {$each(l#)};
  $T result = a;
#pragma GCC unroll $n
  for (int lane = 0; lane < $n; ++lane) {
    result.low[lane] = parts[at[lane] / $n][at[lane] % $n];
    result.high[lane] = parts[at[$n + lane] / $n][at[$n + lane] % $n];
  }
  return result;
}

//@helper neg abs bit_not sqrt floor ceil round exp expm1 log log1p tanh erf sin cos odd_rounded
$T $name($T a) {
  //@when wide
  return $join(dojo_$op_$H(a.low), dojo_$op_$H(a.high));
}

//@helper add sub mul div floor_div mod pow atan2 min max larger smaller
//@helper bit_and bit_or bit_xor shift_left shift_right dot_halves
$T $name($T a, $T b) {
  //@when wide
  return $join(dojo_$op_$H(a.low, b.low), dojo_$op_$H(a.high, b.high));
}

//@helper quotient remainder
$T $name($T a, $E divisor) {
  //@when wide
  return $join(dojo_$op_$H(a.low, divisor), dojo_$op_$H(a.high, divisor));
}

//@helper fma
$T $name($T a, $T b, $T c) {
  //@when wide
  return $join(dojo_fma_$H(a.low, b.low, c.low), dojo_fma_$H(a.high, b.high, c.high));
}

//@helper less less_equal greater greater_equal equal not_equal
$M $name($T a, $T b) {
  //@when wide
  return dojo_join_$M(dojo_$op_$H(a.low, b.low), dojo_$op_$H(a.high, b.high));
}

//@helper select
$T $name($M mask, $T a, $T b) {
  //@when wide
  return $join(dojo_select_$H(dojo_low_$M(mask), a.low, b.low),
               dojo_select_$H(dojo_high_$M(mask), a.high, b.high));
}

//@helper cast
$T $name($S a) {
  //@when sse2 wide f64 from:f32
  $T result;
  __asm__("cvtps2pd %1, %0" : "=x"(result.low) : "x"(a));
  __asm__("cvtps2pd %1, %0" : "=x"(result.high) : "x"(DOJO_SHUFFLE(a, a, 2, 3, 2, 3)));
  return result;
  //@when wide|from:wide
  return $join(dojo_cast_$H_$SH(dojo_low_$S(a)), dojo_cast_$H_$SH(dojo_high_$S(a)));
}

//@helper load
$T $name(const $E *p) {
  //@when wide
  return $join(dojo_load_$H(p), dojo_load_$H(p + $n));
}

//@helper load_masked
$T $name(const $E *p, $M mask) {
  //@when wide
  return $join(dojo_load_masked_$H(p, dojo_low_$M(mask)),
               dojo_load_masked_$H(DOJO_AT(p, $n), dojo_high_$M(mask)));
}

//@helper load_reversed(-1) load_every2(2) load_every3(3) load_every4(4)
$T $name(const $E *p) {
  //@when wide
  return $join(dojo_$op_$H(p), dojo_$op_$H(p + $1 * $n));
}

//@helper load_reversed_masked(-1) load_every2_masked(2)
$T $name(const $E *p, $M mask) {
  //@when wide
  return $join(dojo_$op_$H(p, dojo_low_$M(mask)),
               dojo_$op_$H(DOJO_AT(p, $1 * $n), dojo_high_$M(mask)));
}

//@helper load_strided
$T $name(const $E *p, i64 stride) {
  //@when wide
  return $join(dojo_$op_$H(p, stride), dojo_$op_$H(p + stride * $n, stride));
}

//@helper gather
$C $name(const $E *p, $S at) {
  //@when wide
  return $join(dojo_gather_$H_$SH(p, dojo_low_$S(at)), dojo_gather_$H_$SH(p, dojo_high_$S(at)));
}

//@helper gather_masked
$C $name(const $E *p, $S at, $M mask) {
  //@when wide|from:wide !coded
  return dojo_join_$C(dojo_$op_$H_$SH(p, dojo_low_$S(at), dojo_low_$M(mask)),
                      dojo_$op_$H_$SH(p, dojo_high_$S(at), dojo_high_$M(mask)));
}

//@helper store(1) stream(1) store_reversed(-1)
void $name($E *p, $T a) {
  //@when wide
  dojo_$op_$H(p, a.low);
  dojo_$op_$H(p + $1 * $n, a.high);
}

//@helper store_masked
void $name($E *p, $T a, $M mask) {
  //@when wide
  dojo_store_masked_$H(p, a.low, dojo_low_$M(mask));
  dojo_store_masked_$H(DOJO_AT(p, $n), a.high, dojo_high_$M(mask));
}

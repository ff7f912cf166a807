// Loads and stores of elements that lie apart.

//@helper load_reversed
$C $name(const $E *p) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p));
  //@else
  return dojo_reverse_$C($load(p - ($N - 1)));
}

//@helper load_every2
$C $name(const $E *p) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p));
  //@else
  /* The second load ends at the last element wanted. */
  const $C head = $load(p), tail = $load(p + ($N - 1));
  return DOJO_SHUFFLE(head, tail, $indices(2 * # + # / $n));
}

//@helper load_every3(3) load_every4(4)
$C $name(const $E *p) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p));
  //@when lanes2|lanes4
  return $load_strided(p, $1);
  //@else
  /* Two loads start at the first element wanted, and two end at the last. */
  const $E *end = p + ($N - 1) * $1 + 1;
  const $C head = DOJO_SHUFFLE($load(p), $load(p + $N), $indices(# % $n * $1));
  const $C tail = DOJO_SHUFFLE($load(end - 2 * $N), $load(end - $N),
                               $indices(2 * $N - 1 - $n * $1 + $1 + # % $n * $1));
  return DOJO_SHUFFLE(head, tail, $indices(# + # / $n * $n));
}

//@helper load_reversed_masked
$C $name(const $E *p, $M mask) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p, mask));
  //@when avx
  const $J chosen = dojo_reverse_$J(dojo_spread_$J(mask));
  return dojo_reverse_$C($load_masked(DOJO_AT(p, 1 - $N), dojo_less_$J(chosen, ($J){0})));
  //@else
  return $load_chosen(p, -1, mask);
}

//@helper load_every2_masked
$C $name(const $E *p, $M mask) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p, mask));
  //@when avx
  const $J chosen = dojo_spread_$J(mask), none = {0};
  const $J first = DOJO_SHUFFLE(chosen, none, $indices(# / 2 + # % 2 * $N));
  const $J second = DOJO_SHUFFLE(chosen, none, $indices($n + # / 2 + # % 2 * $N));
  const $C head = $load_masked(p, dojo_less_$J(first, none));
  const $C tail = $load_masked(DOJO_AT(p, $N), dojo_less_$J(second, none));
  return DOJO_SHUFFLE(head, tail, $indices(2 * #));
  //@when rvv
  return $load_strided_masked(p, 2, mask);
  //@else
  return $load_chosen(p, 2, mask);
}

//@helper load_strided
$C $name(const $E *p, i64 stride) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p, stride));
  //@else
  return ($C){$each(p[# * stride])};
}

//@helper load_strided_masked
$C $name(const $E *p, i64 stride, $M mask) {
  //@when coded
  return $decode(dojo_$op_$U((const u$w *)p, stride, mask));
  //@when wide
  return $join(dojo_$op_$H(p, stride, dojo_low_$M(mask)),
               dojo_$op_$H(DOJO_AT(p, stride * $n), stride, dojo_high_$M(mask)));
  //@when avx512 !narrow
  const i64$x at = dojo_mul_i64$x(dojo_iota_i64$x(), dojo_splat_i64$x(stride));
  return dojo_gather_masked_$T_i64$x(p, at, mask);
  //@when rvv full !narrow
  $T result;
  const vuint${w}m1_t zeros = __riscv_vmv_v_x_u${w}m1(0, $N);
  __riscv_vse$w((u$w *)&result,
                __riscv_vlse$w_mu($in_register(mask), zeros, (const u$w *)p, stride * ($w / 8), $N), $N);
  return result;
  //@else
  return $load_chosen(p, stride, mask);
}

//@helper load_chosen
$C $name(const $E *p, i64 stride, $M mask) {
  //@when lanes2|lanes4
  const u32 chosen = dojo_lane_bits_$M(mask);
  return ($C){$each(chosen & (1 << #) ? *DOJO_AT(p, # * stride) : 0)};
  //@else
  $C result = {0};
  DOJO_FOR_LANES(lane, dojo_lane_bits_$M(mask)) result[lane] = *DOJO_AT(p, lane * stride);
  return result;
}

//@helper gather
$C $name(const $E *p, $S at) {
  //@when coded
  return $decode(dojo_gather_$U_$S((const u$w *)p, at));
  //@else
  return ($C){$each(*DOJO_AT(p, dojo_lane_$S(at, #)))};
}

//@helper gather_masked
$C $name(const $E *p, $S at, $M mask) {
  //@when coded
  return $decode(dojo_gather_masked_$U_$S((const u$w *)p, at, mask));
  //@when u32
  return ($T)dojo_gather_masked_$I_$S((const i32 *)p, at, mask);
  //@when avx512 bytes4 from:full from:bytes4
  return __builtin_ia32_gathersiv16$mode(($T){0}, p, at, mask, 4);
  //@when avx512 bytes4
  return __builtin_ia32_gatherdiv16$mode(($T){0}, p, dojo_cast_i64$x_$S(at), mask, 4);
  //@when avx512 bytes8
  return __builtin_ia32_gatherdiv8$mode(($T){0}, p, dojo_cast_i64$x_$S(at), mask, 8);
  //@else
  $C result = {0};
  DOJO_FOR_LANES(lane, dojo_lane_bits_$M(mask)) result[lane] = *DOJO_AT(p, at[lane]);
  return result;
}

//@helper store_reversed
void $name($E *p, $C a) {
  //@when coded
  dojo_$op_$U((u$w *)p, $encode(a));
  //@else
  $store(p - ($N - 1), dojo_reverse_$C(a));
}

//@helper store_strided
void $name($E *p, i64 stride, $C a) {
  //@when coded
  dojo_$op_$U((u$w *)p, stride, $encode(a));
  //@else
#pragma GCC unroll $N
  for (int lane = 0; lane < $N; ++lane) p[lane * stride] = ($E)dojo_lane_$C(a, lane);
}

//@helper store_strided_masked
void $name($E *p, i64 stride, $C a, $M mask) {
  //@when coded
  dojo_$op_$U((u$w *)p, stride, $encode(a), mask);
  //@else
  DOJO_FOR_LANES(lane, dojo_lane_bits_$M(mask)) {
    *DOJO_AT(p, lane * stride) = ($E)dojo_lane_$C(a, lane);
  }
}

//@helper scatter
void $name($E *p, $S at, $C a) {
  //@when coded
  dojo_scatter_$U_$S((u$w *)p, at, $encode(a));
  //@else
#pragma GCC unroll $N
  for (int lane = 0; lane < $N; ++lane) {
    *DOJO_AT(p, dojo_lane_$S(at, lane)) = ($E)dojo_lane_$C(a, lane);
  }
}

//@helper scatter_masked
void $name($E *p, $S at, $C a, $M mask) {
  //@when coded
  dojo_scatter_masked_$U_$S((u$w *)p, at, $encode(a), mask);
  //@else
  DOJO_FOR_LANES(lane, dojo_lane_bits_$M(mask)) {
    *DOJO_AT(p, dojo_lane_$S(at, lane)) = ($E)dojo_lane_$C(a, lane);
  }
}

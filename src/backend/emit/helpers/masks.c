// A mask is a bit for each lane with AVX-512, and otherwise a register of lanes of 0 or -1.

//@helper first_lanes
$T $name(i64 count) {
  //@when avx512
  return ($T)((1u << dojo_clamp_i64(count, $N)) - 1);
  //@when full
  return ($T){$each(#)} < (i32)dojo_clamp_i64(count, $N);
  //@else
  typedef i32 words __attribute__((vector_size(sizeof($T))));
  return ($T)((words){$each(#, #)} < (i32)dojo_clamp_i64(count, $N));
}

//@helper clamp
$T $name($T a, $T most) {
  //@else
  return $min($max(a, 0), most);
}

//@helper lane_bits
u32 $name($T mask) {
  //@when avx512
  return mask;
  //@when x86 full
  return __builtin_ia32_movmskps$suffix((f32$x)mask);
  //@when x86
  return __builtin_ia32_movmskpd$suffix((f64$x)mask);
  //@when neon full
  i32$x weights = mask & (i32$x){$each(1 << #)};
  __asm__("addv %s0, %0.4s" : "+w"(weights));
  return weights[0];
  //@when rvv
  return __builtin_reduce_or(mask & ($T){$each(1 << #)});
  //@else
  u32 bits = 0;
  for (int lane = 0; lane < $N; ++lane) bits |= (u32)mask[lane] & (1u << lane);
  return bits;
}

//@helper any
bool $name($T mask) {
  //@when neon
  __asm__("umaxp %0.4s, %0.4s, %0.4s" : "+w"(mask));
  return ((i64x2)mask)[0] != 0;
  //@when rvv
  return __builtin_reduce_or(mask) != 0;
  //@else
  return $lane_bits(mask) != 0;
}

//@helper in_register
/* A vector of a fixed width reaches RISC-V's intrinsics only by way of memory. */
vbool$w_t $name($M mask) {
  //@when rvv
  return __riscv_vmsne(__riscv_vle$w_v_u${w}m1((const u$w *)&mask, $N), 0, $N);
}

//@helper spread
/* A mask as lanes of 0 or -1. */
$T $name($M mask) {
  //@when avx512
  return __builtin_ia32_cvtmask2$p$VL(mask);
  //@else
  return __builtin_convertvector(mask, $T);
}

//@helper less(<, 17, 1) less_equal(<=, 18, 2) greater(>, 30, 6) greater_equal(>=, 29, 5)
//@helper equal(==, 0, 0) not_equal(!=, 4, 4)
$M $name($T a, $T b) {
  //@when scalar
  return a $1 b;
  //@when avx512 float full
  return __builtin_ia32_cmp$p512_mask(a, b, $2, ($M)-1, 4);
  //@when avx512 float
  return __builtin_ia32_cmp$p256_mask(a, b, $2, ($M)-1);
  //@when avx512 unsigned
  return __builtin_ia32_ucmp$p$VL_mask(($I)a, ($I)b, $3, ($M)-1);
  //@when avx512
  return __builtin_ia32_cmp$p$VL_mask(a, b, $3, ($M)-1);
  //@else
  return __builtin_convertvector(a $1 b, $M);
}

//@helper is_nan
$M $name($T a) {
  //@else
  return $not_equal(a, a);
}

//@helper select
$T $name($M mask, $T a, $T b) {
  //@when scalar
  return mask ? a : b;
  //@when bool
  return (mask & a) | (~mask & b);
  //@when unsigned
  return ($T)dojo_select_$I(mask, ($I)a, ($I)b);
  //@when avx512
#ifdef __clang__
  return __builtin_ia32_select$p_$VL(mask, a, b);
#else
  return __builtin_ia32_blendm$p_$VL_mask(b, a, mask);
#endif
  //@when avx2 full bytes4
  return ($T)__builtin_ia32_blendvps256((f32$x)b, (f32$x)a, (f32$x)mask);
  //@when avx2 full
  return ($T)__builtin_ia32_blendvpd256((f64$x)b, (f64$x)a, (f64$x)mask);
  //@else
  return $blend(dojo_spread_$I(mask), a, b);
}

//@helper blend
/* The bits of a where `chosen` has ones, and of b elsewhere. */
$T $name($I chosen, $T a, $T b) {
  //@else
  return ($T)((chosen & ($I)a) | (~chosen & ($I)b));
}

// Conversions between types, and the codes in which f16, bf16 and bool are stored.

//@helper cast
$T $name($S a) {
  //@when same
  return a;
  //@when rvv scalar integer from:float
  $T result = ($T)a;
  __asm__("" : "+r"(result)); /* QEMU 7.2 stops at vfcvt.rtz, which Clang would make of this. */
  return result;
  //@when scalar
  return ($T)a;
  //@when rvv full i32 from:f32
  u32$x size; /* Rounded down, since QEMU 7.2 stops at vfcvt.rtz. */
  const vfloat32m1_t given = __riscv_vfabs(__riscv_vle32_v_f32m1((const f32 *)&a, $N), $N);
  __riscv_vse32((u32 *)&size, __riscv_vfcvt_xu_f_v_u32m1_rm(given, __RISCV_FRM_RDN, $N), $N);
  const u32$x sign = (u32$x)(($T)a >> 31);
  return ($T)((size ^ sign) - sign);
  //@when rvv integer from:float
  return ($T){$each(dojo_cast_$E_$SE(a[#]))};
  //@when avx bytes8 float from:f32
  $T result;
  __asm__("vcvtps2pd %1, %0" : "=v"(result) : "v"(a));
  return result;
  //@when avx i64 from:integer from:bytes4
  $T result;
  __asm__("vpmov${Szx}dq %1, %0" : "=v"(result) : "v"(a));
  return result;
  //@else
  return __builtin_convertvector(a, $T);
}

//@helper convert
$C $name($S a) {
  //@when same
  return a;
  //@when bool
  return dojo_not_equal_$S(a, dojo_splat_$S(0));
  //@when from:bool
  return dojo_select_$C(a, dojo_splat_$C(1), dojo_splat_$C(0));
  //@when avx f16 full from:f32
  i16$x halves;
  __asm__("vcvtps2ph %2, %0, %1; vcvtph2ps %1, %0" : "+v"(a), "=v"(halves) : "n"(0));
  return a;
  //@when coded from:f32
  return $decode($encode(a));
  //@when coded
  const f64$x exact = dojo_odd_rounded_f64$x(dojo_cast_f64$x_$S(a));
  return dojo_convert_$T_$C(dojo_cast_$C_f64$x(exact));
  //@when float
  return dojo_cast_$T_$S(a);
  //@when narrow unsigned from:float
  /* The first step also takes NaN to 0. */
  a = dojo_smaller_$S(dojo_larger_$S(dojo_splat_$S(0), a), dojo_splat_$S($highest));
  return dojo_cast_$C_$S(a);
  //@when narrow from:float
  a = dojo_select_$S(dojo_is_nan_$S(a), dojo_splat_$S(0), a);
  a = dojo_smaller_$S(dojo_larger_$S(a, dojo_splat_$S($lowest)), dojo_splat_$S($highest));
  return dojo_cast_$C_$S(a);
  //@when from:float
  const $S zero = dojo_splat_$S(0);
  const $S raised = dojo_larger_$S(a, dojo_splat_$S(($SE)$lowest));
  const $S limit = dojo_splat_$S(($SE)$highest);
  const $S inside = dojo_select_$S(dojo_less_$S(raised, limit), raised, zero);
  return $select(dojo_greater_equal_$S(a, limit), $splat($highest), dojo_cast_$T_$S(inside));
  //@when narrow signed
  return ($C)((u32$x)dojo_cast_$C_$S(a) << (32 - $w)) >> (32 - $w);
  //@when narrow
  return dojo_cast_$C_$S(a) & $highest;
  //@else
  return dojo_cast_$T_$S(a);
}

//@helper odd_rounded
/* Keeps 16 bits, the last set if any were lost, so that a later rounding counts as the only one. */
$T $name($T a) {
  //@else
  const u64 lost = (UINT64_C(1) << 37) - 1;
  return $from_bits(($bits(a) | (($bits(a) & lost) + lost)) & ~lost);
}

//@helper decode
$C $name(i32$x code) {
  //@when bool
  return dojo_not_equal_i32$x(code, dojo_splat_i32$x(0));
  //@when bf16
  return dojo_from_bits_$C((u32$x)code << 16);
  //@when avx scalar
  f32 result = dojo_from_bits_f32(code);
  __asm__("vcvtph2ps %0, %0" : "+x"(result));
  return result;
  //@else
  const i32$x size = code & 0x7fff;
  const $M is_finite = dojo_less_i32$x(size, dojo_splat_i32$x(0x7c00));
  const $M is_tiny = dojo_less_i32$x(size, dojo_splat_i32$x(0x400));
  const u32$x rebased = ((u32$x)size << 13) + (112 << 23);
  const u32$x normal = dojo_select_u32$x(is_finite, rebased, rebased + (112 << 23));
  const u32$x tiny = dojo_bits_$C(dojo_cast_$C_i32$x(size) * 0x1p-24f);
  return dojo_from_bits_$C(dojo_select_u32$x(is_tiny, tiny, normal) | (u32$x)(code ^ size) << 16);
}

//@helper encode
i32$x $name($C a) {
  //@when bool
  return dojo_select_i32$x(a, dojo_splat_i32$x(1), dojo_splat_i32$x(0));
  //@when bf16
  const u32$x bits = dojo_bits_$C(a);
  const u32$x rounded = bits + 0x7fff + ((bits >> 16) & 1);
  return (i32$x)(dojo_select_u32$x(dojo_is_nan_$C(a), bits | 0x400000, rounded) >> 16);
  //@else
  const $C size = dojo_smaller_$C(dojo_abs_$C(a), dojo_splat_$C(0x1p16f));
  const u32$x bits = dojo_bits_$C(size);
  const u32$x normal = (bits - (112 << 23) + 0xfff + ((bits >> 13) & 1)) >> 13;
  /* The last place of 0.5 in f32 is that of a subnormal f16. */
  const u32$x tiny = dojo_bits_$C(size + 0.5f) & 0x7ff;
  u32$x code = dojo_select_u32$x(dojo_less_$C(size, dojo_splat_$C(0x1p-14f)), tiny, normal);
  code = dojo_select_u32$x(dojo_is_nan_$C(a), dojo_splat_u32$x(0x7e00), code);
  return (i32$x)(code | ((dojo_bits_$C(a) >> 16) & 0x8000));
}

//@helper widen
$C $name($T a) {
  //@when bytes1
  return __builtin_convertvector(__builtin_convertvector(a, i16$x), $C);
  //@else
  return __builtin_convertvector(a, $C);
}

//@helper narrow
$T $name($C a) {
  //@when avx2 full bytes1
  const $C low_bytes = {0x0C080400, 0, 0, 0, 0x0C080400}, halves = {0, 4};
  __asm__("vpshufb %1, %0, %0\n\tvpermd %0, %2, %0" : "+&x"(a) : "xm"(low_bytes), "x"(halves));
  return ($T)((i64x4)a)[0];
  //@when bytes1
  return __builtin_convertvector(__builtin_convertvector(a, i16$x), $T);
  //@else
  return __builtin_convertvector(a, $T);
}

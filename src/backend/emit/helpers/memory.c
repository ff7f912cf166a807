// Loads and stores of consecutive elements.

//@helper load
$C $name(const $E *p) {
  //@when avx f16 vector
  $C result;
  __asm__("vcvtph2ps %1, %0" : "=v"(result) : "m"(DOJO_SPAN(const $E, p, $N)));
  return result;
  //@when avx2 bf16 full
  /* One shuffle, where widening and shifting would take two turns from the FMAs. */
  static const $J order = {0x0100FFFF, 0x0302FFFF, 0x0504FFFF, 0x0706FFFF, 0x0908FFFF, 0x0B0AFFFF, 0x0D0CFFFF, 0x0F0EFFFF};
  $C result;
  __asm__("vbroadcasti128 %1, %0\n\tvpshufb %2, %0, %0" : "=&x"(result) : "m"(DOJO_SPAN(const $E, p, $N)), "m"(order));
  return result;
  //@when coded
  return $decode(dojo_load_$U((const u$w *)p));
  //@when scalar
  return *p;
  //@when avx narrow
  $C result;
  __asm__("vpmov$zx${p}d %1, %0" : "=v"(result) : "m"(DOJO_SPAN(const $E, p, $N)));
  return result;
  //@when narrow
  return $widen(DOJO_VECTOR(const $T, p));
  //@else
  return DOJO_VECTOR(const $T, p);
}

//@helper load_masked
$C $name(const $E *p, $M mask) {
  //@when scalar
  return mask ? $load(p) : 0;
  //@when avx512 f16
  $C result;
  __asm__("vcvtph2ps %1, %0%{%2%}%{z%}"
          : "=v"(result) : "m"(DOJO_SPAN(const $E, p, $N)), "Yk"(mask));
  return result;
  //@when coded
  return $decode(dojo_load_masked_$U((const u$w *)p, mask));
  //@when u32
  return ($T)dojo_load_masked_$I((const i32 *)p, mask);
  //@when avx512 narrow
  $C result;
  __asm__("vpmov$zx${p}d %1, %0%{%2%}%{z%}"
          : "=v"(result) : "m"(DOJO_SPAN(const $E, p, $N)), "Yk"(mask));
  return result;
  //@when avx512 float
  return __builtin_ia32_loadu$p$VL_mask((const void *)p, ($T){0}, mask);
  //@when avx512
  return __builtin_ia32_loaddqu$mode$VL_mask((const void *)p, ($T){0}, mask);
  //@when avx2 !narrow
  return __builtin_ia32_maskload$p$suffix((const void *)p, dojo_spread_$I(mask));
  //@when rvv full !narrow
  $T result;
  const vuint${w}m1_t zeros = __riscv_vmv_v_x_u${w}m1(0, $N);
  __riscv_vse$w((u$w *)&result, __riscv_vle$w_mu($in_register(mask), zeros, (const u$w *)p, $N), $N);
  return result;
  //@else
  return $load_chosen(p, 1, mask);
}

//@helper store
void $name($E *p, $C a) {
  //@when avx f16 vector
  __asm__("vcvtps2ph %2, %1, %0" : "=m"(DOJO_SPAN($E, p, $N)) : "v"(a), "n"(0));
  //@when coded
  dojo_store_$U((u$w *)p, $encode(a));
  //@when scalar
  *p = ($E)a;
  //@when avx512 narrow
  __asm__("vpmovd$p %1, %0" : "=m"(DOJO_SPAN($E, p, $N)) : "v"(a));
  //@when narrow
  DOJO_VECTOR($T, p) = $narrow(a);
  //@else
  DOJO_VECTOR($T, p) = a;
}

//@helper store_masked
void $name($E *p, $C a, $M mask) {
  //@when scalar
  if (mask) $store(p, a);
  //@when avx512 f16
  __asm__("vcvtps2ph %3, %1, %0%{%2%}" : "+m"(DOJO_SPAN($E, p, $N)) : "v"(a), "Yk"(mask), "n"(0));
  //@when coded
  dojo_store_masked_$U((u$w *)p, $encode(a), mask);
  //@when u32
  dojo_store_masked_$I((i32 *)p, ($I)a, mask);
  //@when avx512 narrow
  __asm__("vpmovd$p %1, %0%{%2%}" : "+m"(DOJO_SPAN($E, p, $N)) : "v"(a), "Yk"(mask));
  //@when avx512 float
  __asm__("" : "+v"(a)); /* GCC 12 might store with a vextract, which faults in masked lanes. */
  __builtin_ia32_storeu$p$VL_mask((void *)p, a, mask);
  //@when avx512
  __asm__("" : "+v"(a)); /* GCC 12 might store with a vextract, which faults in masked lanes. */
  __builtin_ia32_storedqu$mode$VL_mask((void *)p, a, mask);
  //@when avx2 !narrow
  /* Some processors are slow to mask a store, so a known run of lanes is stored in pieces. */
  const u32 chosen = dojo_lane_bits_$M(mask);
  if (__builtin_constant_p(chosen) && (chosen & (chosen + 1)) == 0) {
    if (chosen != 0) __builtin_memcpy(p, &a, (size_t)__builtin_popcount(chosen) * sizeof *p);
    return;
  }
  __builtin_ia32_maskstore$p$suffix((void *)p, dojo_spread_$I(mask), a);
  //@when rvv full !narrow
  __riscv_vse$w($in_register(mask), (u$w *)p, __riscv_vle$w_v_u${w}m1((const u$w *)&a, $N), $N);
  //@else
  $store_strided_masked(p, 1, a, mask);
}

//@helper stream
void $name($E *p, $C a) {
  //@when x86 !narrow full|avx
  if (__builtin_expect((uintptr_t)p % sizeof a != 0, 0)) {
    $store(p, a);
    return;
  }
#ifdef __clang__
  __builtin_nontemporal_store(a, ($T *)p);
#else
  __builtin_ia32_movntps$suffix((f32 *)p, (f32x$words)a);
#endif
  //@else
  $store(p, a);
}

//@helper fence
static inline void $name(void) {
  //@when x86
  __builtin_ia32_sfence();
  //@else
  /* Only x86 has streaming stores to order. */
}

//@helper to_alignment
i64 $name(const $E *p, uintptr_t bytes) {
  //@else
  return (i64)((bytes - (uintptr_t)p % bytes) % bytes / sizeof *p);
}

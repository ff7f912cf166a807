// The matrix units of core/target/units.h, and their operands. A lane holds its terms in one word,
// the first in the lowest bits.

//@helper load_terms2(2) load_terms4(4)
$J $name(const $E *p) {
  //@when x86|neon scalar
  i32 word;
  if ($1 * sizeof *p != sizeof word) return (i32)((u32)(u16)p[0] | (u32)(u16)p[1] << 16);
  __builtin_memcpy(&word, p, sizeof word);
  return word;
  //@when scalar bytes2
  return (i32)((u32)(u16)p[0] | (u32)(u16)p[1] << 16);
  //@when scalar
  if ($1 == 2) return (i32)((u32)(u16)p[0] | (u32)(u16)p[1] << 16);
  return (i32)((u32)(u8)p[0] | (u32)(u8)p[1] << 8 | (u32)(u8)p[2] << 16 | (u32)(u8)p[3] << 24);
  //@when x86|neon bytes2
  return DOJO_VECTOR(const $J, p);
  //@when avx full
  if ($1 == 4) return DOJO_VECTOR(const $J, p);
  $J result;
  __asm__("vpmov${zx}bw %1, %0" : "=v"(result) : "m"(DOJO_SPAN(const $E, p, 2 * $N)));
  return result;
  //@when x86|neon
  if ($1 == 4) return DOJO_VECTOR(const $J, p);
  typedef $E bytes __attribute__((vector_size(2 * $N)));
  typedef int16_t halves __attribute__((vector_size(4 * $N)));
  return ($J)__builtin_convertvector(DOJO_VECTOR(const bytes, p), halves);
  //@else
  return ($J){$each(dojo_load_terms$1_$E(p + $1 * #))};
}

//@helper load_terms2_masked(2) load_terms4_masked(4)
$J $name(const $E *p, $M mask) {
  //@when bytes2 avx
  __asm__("" : "+r"(p) : : "memory"); /* The words were stored as another type. */
  return dojo_load_masked_$J((const i32 *)p, mask);
  //@else
  const u32 chosen = dojo_lane_bits_$M(mask);
  $E terms[$1 * $N] = {0};
  DOJO_FOR_LANES(lane, chosen) __builtin_memcpy(terms + $1 * lane, p + $1 * lane, $1 * sizeof *p);
  return dojo_load_terms$1_$T(terms);
}

//@helper load_nibble_terms_low(0) load_nibble_terms_high(4)
$J $name(const $E *p) {
  //@else
  return ($load_terms4(p) >> $1) & 0x0f0f0f0f;
}

//@helper load_nibble_terms_low_masked(0) load_nibble_terms_high_masked(4)
$J $name(const $E *p, $M mask) {
  //@else
  return ($load_terms4_masked(p, mask) >> $1) & 0x0f0f0f0f;
}

//@helper term_bits
u32$x $name($C a) {
  //@when coded
  return (u32$x)$encode(a);
  //@else
  return (u32$x)a & ((1U << $w) - 1);
}

//@helper store_words
void $name($E *p, u32$x words) {
  //@when x86|neon
  DOJO_VECTOR(u32$x, p) = words;
  //@else
  for (int at = 0; at < 32 / $w * $N; ++at) p[at] = ($E)(words[at / (32 / $w)] >> at * $w % 32);
}

//@helper store_terms2
void $name($E *p, $C a, $C b) {
  //@else
  $store_words(p, $term_bits(a) | $term_bits(b) << 16);
}

//@helper store_terms4
void $name($E *p, $C a, $C b, $C c, $C d) {
  //@else
  $store_words(p, $term_bits(a) | $term_bits(b) << 8 | $term_bits(c) << 16 | $term_bits(d) << 24);
}

//@helper signed_byte
$T $name($T a, int number) {
  //@else
  return ($T)(($U)a << (24 - 8 * number)) >> 24;
}

//@helper unit_pmaddwd
$T $name($T a, $T b, $T sum) {
  //@when avx full
  $T products;
  __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum), "=&v"(products) : "v"(a), "v"(b));
  return sum;
  //@else
  return $add(sum, $dot_halves(a, b));
}

//@helper unit_pmaddubsw_first
/* Each half of a lane gets two products. */
$T $name($T a, $T b) {
  //@when avx full
  $T halves;
  __asm__("vpmaddubsw %2, %1, %0" : "=v"(halves) : "v"(a), "v"(b));
  return halves;
  //@else
  const $T low = $signed_byte(a, 0) * $signed_byte(b, 0) + $signed_byte(a, 1) * $signed_byte(b, 1);
  const $T high = $signed_byte(a, 2) * $signed_byte(b, 2) + $signed_byte(a, 3) * $signed_byte(b, 3);
  return ($T)((($U)low & 0xffff) | ($U)high << 16);
}

//@helper unit_pmaddubsw
$T $name($T a, $T b, $T halves) {
  //@when avx full
  $T products;
  __asm__("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0" : "+v"(halves), "=&v"(products) : "v"(a), "v"(b));
  return halves;
  //@else
  const $U sum = ($U)halves, more = ($U)$unit_pmaddubsw_first(a, b);
  return ($T)(((sum + more) & 0xffff) | ((sum >> 16) + (more >> 16)) << 16);
}

//@helper join_halves
$T $name($T halves) {
  //@else
  return $dot_halves(halves, $splat(0x10001));
}

//@helper unit_vpdpwssd
$T $name($T a, $T b, $T sum) {
  //@when +avx512vnni full
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
  //@when +avxvnni full
  __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
  //@else
  return $unit_pmaddwd(a, b, sum);
}

//@helper unit_vpdpbusd unit_tdpbusd unit_usdot
$T $name($T a, $T b, $T sum) {
  //@when +avx512vnni full
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
  //@when +avxvnni full
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
  //@when +i8mm full
  __asm__(DOJO_EXTENDED "usdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
  return sum;
  //@else
  for (int term = 0; term < 4; ++term) {
    sum = $add(sum, ($signed_byte(a, term) & 255) * $signed_byte(b, term));
  }
  return sum;
}

//@helper unit_sdot unit_tdpbssd
$T $name($T a, $T b, $T sum) {
  //@when +dotprod full
  __asm__(DOJO_EXTENDED "sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
  return sum;
  //@when +avx512vnni full
  const $T sign = $splat((i32)0x80808080);
  return $sub($unit_vpdpbusd(a ^ sign, b, sum), $unit_vpdpbusd(sign, b, $splat(0)));
  //@else
  for (int term = 0; term < 4; ++term) {
    sum = $add(sum, $signed_byte(a, term) * $signed_byte(b, term));
  }
  return sum;
}

//@helper unit_tdpbf16ps
$T $name($J a, $J b, $T sum) {
  //@else
  sum = $fma($from_bits(($U)a << 16), $from_bits(($U)b << 16), sum);
  return $fma($from_bits(($U)a & 0xffff0000), $from_bits(($U)b & 0xffff0000), sum);
}

//@helper unit_vdpbf16ps unit_bfdot
$T $name($J a, $J b, $T sum) {
  //@when +avx512bf16 full
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
  //@when +bf16 full
  __asm__(DOJO_EXTENDED "bfdot %0.4s, %1.8h, %2.8h" : "+w"(sum) : "w"(a), "w"(b));
  return sum;
  //@else
  return $unit_tdpbf16ps(a, b, sum);
}

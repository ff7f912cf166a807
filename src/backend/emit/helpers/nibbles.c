// Loads and stores of 4-bit elements. `at` counts those, and `lanes` has a bit for each lane in use.

//@helper nibble
i32 $name(const $E *p, i64 at) {
  //@when signed
  return ((((u8)p[at >> 1] >> (at & 1) * 4) & 15) ^ 8) - 8;
  //@else
  return (p[at >> 1] >> (at & 1) * 4) & 15;
}

//@helper set_nibble
/* Another thread may be writing the byte's other half. */
void $name($E *p, i64 at, i32 a) {
  //@else
  u8 *const byte = (u8 *)p + (at >> 1);
  const u8 change = (u8)(((__atomic_load_n(byte, __ATOMIC_RELAXED) >> (at & 1) * 4) ^ a) & 15);
#ifdef _OPENMP
  __atomic_fetch_xor(byte, (u8)(change << (at & 1) * 4), __ATOMIC_RELAXED);
#else
  *byte ^= (u8)(change << (at & 1) * 4);
#endif
}

//@helper load_nibbles
$C $name(const $E *p, i64 at, i64 stride, u32 lanes) {
  //@when scalar
  return $nibble(p, at);
  //@when x86|neon full
  if (stride != 1 || lanes != (1u << $N) - 1 || (at & 1)) return $load_some_nibbles(p, at, stride, lanes);
  u32 words[($N + 7) / 8] = {0};
  __builtin_memcpy(words, p + (at >> 1), $n);
  const u32$x spread = {$each(words[# / 8])};
  return $from_words(spread, (u32$x){$indices(# % 8 * 4)});
  //@else
  return $load_some_nibbles(p, at, stride, lanes);
}

//@helper from_words
$C $name(u32$x words, u32$x shifts) {
  //@when signed
  return ($C)(words << (28 - shifts)) >> 28;
  //@else
  return ($C)(words >> shifts) & 15;
}

//@helper load_some_nibbles
$C $name(const $E *p, i64 at, i64 stride, u32 lanes) {
  //@else
  $C result = {0};
  DOJO_FOR_LANES(lane, lanes) result[lane] = dojo_nibble_$E(p, at + lane * stride);
  return result;
}

//@helper gather_nibbles
$C $name(const $E *p, i64 at, $S offsets, u32 lanes) {
  //@else
  $C result = {0};
  DOJO_FOR_LANES(lane, lanes) result[lane] = dojo_nibble_$E(p, at + dojo_lane_$S(offsets, lane));
  return result;
}

//@helper store_nibbles
void $name($E *p, i64 at, i64 stride, $C a, u32 lanes) {
  //@when scalar
  $set_nibble(p, at, a);
  //@else
  if (stride == 1 && lanes == (1u << $N) - 1 && !(at & 1)) {
    for (int pair = 0; pair < $n; ++pair) {
      ((u8 *)p)[(at >> 1) + pair] = (u8)((a[2 * pair] & 15) | (a[2 * pair + 1] & 15) << 4);
    }
    return;
  }
  DOJO_FOR_LANES(lane, lanes) dojo_set_nibble_$E(p, at + lane * stride, a[lane]);
}

//@helper scatter_nibbles
void $name($E *p, i64 at, $S offsets, $C a, u32 lanes) {
  //@else
  DOJO_FOR_LANES(lane, lanes) dojo_set_nibble_$E(p, at + dojo_lane_$S(offsets, lane), a[lane]);
}

// The matrix units that have tile registers, on up to 32 rows and 32 columns of sums.
//
// Registers 0 to 3 hold the sums, 4 and 5 the rows' operands, and 6 and 7 the columns'. Their
// shapes are set to those of the work, so nothing past it is read. Without them the sums stay in
// memory, where a row has room for 32.

//@helper tile_shape
/* Asking for the present shapes takes a tenth of the time that setting them does. */
static inline void $name(u64 rows, u64 columns, u64 depth) {
  //@when +amx
  const u64 top = rows < 16 ? rows : 16, bottom = rows > 16 ? rows - 16 : 1;
  const u64 left = columns < 16 ? columns : 16, right = columns > 16 ? columns - 16 : 1;
  const u64 widths = 4 * (left | right << 16);
  const u64 heights = top * 0x100000101 | bottom * 0x10001010000 | depth * 0x101000000000000;
  struct { u64 words[8]; } present;
  __asm__ volatile("sttilecfg %0" : "=m"(present));
  const u64 sums = widths | widths << 32, operands = depth * 0x40004 | widths << 32;
  if (present.words[2] == sums && present.words[3] == operands && present.words[6] == heights) return;
  const __typeof__(present) wanted = {{1, 0, sums, operands, 0, 0, heights, 0}};
  __asm__ volatile("ldtilecfg %0" : : "m"(wanted));
}

//@helper tile_clear
void $name($E *sums, i64 rows) {
  //@else
  for (i64 at = 0; at < 32 * rows; at += $N) $store(sums + at, $splat(0));
}

//@helper tile_start
void $name($E *sums, i64 rows, i64 columns, i64 depth) {
  //@when +amx
  if (!dojo_has_amx()) {
    $tile_clear(sums, rows);
    return;
  }
  dojo_tile_shape(rows, columns, depth);
  __asm__ volatile("tilezero %tmm0\n\ttilezero %tmm1\n\ttilezero %tmm2\n\ttilezero %tmm3");
  //@else
  $tile_clear(sums, rows);
}

//@helper tile_resume
void $name($E *sums, i64 rows, i64 columns, i64 depth) {
  //@when +amx
  if (!dojo_has_amx()) return;
  dojo_tile_shape(rows, columns, depth);
  DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm0", sums, 128);
  if (columns > 16) DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm1", sums + 16, 128);
  if (rows <= 16) return;
  DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm2", sums + 512, 128);
  if (columns > 16) DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm3", sums + 528, 128);
  //@else
}

//@helper tile_finish
void $name($E *sums, i64 rows, i64 columns) {
  //@when +amx
  if (!dojo_has_amx()) return;
  DOJO_TILE_MOVE("tilestored %%tmm0, (%0,%1)", sums, 128);
  if (columns > 16) DOJO_TILE_MOVE("tilestored %%tmm1, (%0,%1)", sums + 16, 128);
  if (rows <= 16) return;
  DOJO_TILE_MOVE("tilestored %%tmm2, (%0,%1)", sums + 512, 128);
  if (columns > 16) DOJO_TILE_MOVE("tilestored %%tmm3, (%0,%1)", sums + 528, 128);
  //@else
}

//@helper tile_release
/* Until then, each switch between threads saves 8 KiB more. */
void $name(void) {
  //@when +amx
  if (dojo_has_amx()) __asm__ volatile("tilerelease");
  //@else
}

//@helper plain_tdpbusd(tdpbusd,4) plain_tdpbssd(tdpbssd,4) plain_tdpbf16ps(tdpbf16ps,2)
static void $name(void *sums, i64 rows, i64 columns, i64 depth, const $E *a, i64 a_step, const $SE *b, i64 b_step) {
  //@else
  for (i64 row = 0; row < rows; ++row) {
    for (i64 column = 0; column < columns; column += $N) {
      const $M mask = dojo_first_lanes_$M(columns - column);
      void *const place = (char *)sums + 4 * (32 * row + column);
      $C sum = dojo_load_$C(place);
      for (i64 group = 0; group < depth; ++group) {
        const $J first = dojo_splat_$J(dojo_load_terms$2_$E(a + row * a_step + $2 * group));
        const $SE *const terms = b + group * b_step + $2 * column;
        const $J second = column + $N <= columns ? dojo_load_terms$2_$S(terms) : dojo_load_terms$2_masked_$S(terms, mask);
        sum = dojo_unit_$1_$C(first, second, sum);
      }
      dojo_store_$C(place, sum);
    }
  }
}

//@helper tile_tdpbusd(tdpbusd,4) tile_tdpbssd(tdpbssd,4) tile_tdpbf16ps(tdpbf16ps,2)
/* The steps are from row to row of a, and from group to group of b. */
void $name(void *sums, i64 rows, i64 columns, i64 depth, const $E *a, i64 a_step, const $SE *b, i64 b_step) {
  //@when +amx
  if (__builtin_expect(!dojo_has_amx(), 0)) {
    dojo_plain_$1_$T_$S(sums, rows, columns, depth, a, a_step, b, b_step);
    return;
  }
  DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm4", a, a_step * sizeof *a);
  DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm6", b, b_step * sizeof *b);
  __asm__ volatile("$1 %tmm6, %tmm4, %tmm0");
  if (columns > 16) {
    DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm7", b + 16 * $2, b_step * sizeof *b);
    __asm__ volatile("$1 %tmm7, %tmm4, %tmm1");
  }
  if (rows <= 16) return;
  DOJO_TILE_MOVE("tileloadd (%0,%1), %%tmm5", a + 16 * a_step, a_step * sizeof *a);
  __asm__ volatile("$1 %tmm6, %tmm5, %tmm2");
  if (columns > 16) __asm__ volatile("$1 %tmm7, %tmm5, %tmm3");
  //@else
  dojo_plain_$1_$T_$S(sums, rows, columns, depth, a, a_step, b, b_step);
}

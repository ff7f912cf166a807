// Adds the steps of a model's entry to a GPU's queue.
static int $name$_steps(dojo_call *call, const dojo_memory *arrays, const int64_t *sizes,
    dojo_memory workspace, i64 first, i64 end) {
  i64 offsets[$slots$ + 2];
  if (dojo_note(call, $name$_layout(sizes, offsets))) return call->status;
  dojo_memory slots[$slots$ + 1];
  for (int slot = 0; slot <= $slots$; ++slot) slots[slot] = dojo_at(workspace, offsets[slot]);
  for (i64 step = first; step < end && call->status == 0; ++step) {
    $name$_step(call, (int)step, arrays, slots, sizes);
  }
  return call->status;
}

static int $name$_enqueue(dojo_call *call, const dojo_memory *arrays, const int64_t *sizes,
    dojo_memory workspace) {
  return $name$_steps(call, arrays, sizes, workspace, 0, $steps$);
}

static const dojo_work $name$_work = {$name$_measure, $name$_enqueue, "$uses$k"};
DOJO_PACKED_PUBLIC($name$)

#ifdef DOJO_PACKED_CALL
/* Runs some of the steps: the first and the end follow the sizes. */
static int $name$_part_enqueue(dojo_call *call, const dojo_memory *arrays, const int64_t *sizes,
    dojo_memory workspace) {
  return $name$_steps(call, arrays, sizes, workspace, sizes[$sizes$], sizes[$sizes$ + 1]);
}

static const dojo_work $name$_part_work = {$name$_measure, $name$_part_enqueue, "$uses$k"};
DOJO_PACKED($name$_part)

DOJO_EXPORT const char *$name$_part_error_string(int code) { return $name$_error_string(code); }
#endif


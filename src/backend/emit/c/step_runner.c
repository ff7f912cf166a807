// Runs the steps of a model's entry on a CPU.
static int $name$_accepts(const int64_t *sizes) {
  i64 offsets[$slots$ + 2];
  return $name$_layout(sizes, offsets);
}

static size_t $name$_bytes(const int64_t *sizes) {
  i64 offsets[$slots$ + 2];
  return $name$_layout(sizes, offsets) == 0 ? (size_t)offsets[$slots$ + 1] + DOJO_LINE : 0;
}

/* `arguments` end with the weights. */
static int $name$_steps(void *const *arguments, const int64_t *sizes, void *workspace,
    bool allocates, int first, int end) {
  i64 offsets[$slots$ + 2];
  int status = $name$_layout(sizes, offsets);
  if (status != 0) return status;
  if (allocates) workspace = DOJO_ALLOCATE((size_t)offsets[$slots$ + 1] + DOJO_LINE);
  if (!workspace) return allocates ? $out_of_memory$ : $no_workspace$;
  char *const aligned = (char *)workspace + -(uintptr_t)workspace % DOJO_LINE;
  void *slots[$slots$ + 1];
  for (int slot = 0; slot <= $slots$; ++slot) slots[slot] = aligned + offsets[slot];
  for (int step = first; step < end && status == 0; ++step) {
    status = $name$_step(NULL, step, arguments, slots, sizes);
    if (status >= 0) continue;
    /* A loop goes round again, unless only a part of it was asked for. */
    if (-1 - status >= first) step = -2 - status;
    status = 0;
  }
  if (allocates) DOJO_FREE(workspace);
  return status;
}


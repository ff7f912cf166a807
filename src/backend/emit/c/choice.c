// Picks among a file's targets.
/* Counted from 1; 0 if the processor suits none. */
static int $name$_choose(void) {
#if DOJO_NATIVE
#ifdef __x86_64__
  __builtin_cpu_init();
#endif
$tests$  return 0;
#else
  return $last$;
#endif
}

static int $name$_choice;

__attribute__((constructor)) static void $name$_choose_at_load(void) {
  $name$_choice = $name$_choose();
}

/* Another constructor may call before that one has run. */
static int $name$_chosen(void) { return $name$_choice ? $name$_choice : $name$_choose(); }

#undef dojo_processor_suits
#define dojo_processor_suits() ($name$_chosen() != 0)

const char *$name$_target(void) {
  static const char *const names[] = {"none", $names$};
  return names[$name$_chosen()];
}


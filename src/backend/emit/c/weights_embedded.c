// The weights as part of the library.
#pragma GCC diagnostic ignored "-Woverlength-strings"
static const char $name$_weights[] __attribute__((aligned(DOJO_LINE))) =
$bytes$;

static int $name$_map(const char *path, const char **weights) {
  *weights = $name$_weights;
  return $ok$;
}

static void $name$_unmap(const char *weights) {}

#ifdef DOJO_PACKED_CALL
#ifdef __cplusplus
extern "C"
#endif
const void *$name$_packed_weights(void) { return $name$_weights; }
#endif


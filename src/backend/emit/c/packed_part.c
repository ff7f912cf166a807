// Lets Dojo time the layers of a model's entry.
#ifdef DOJO_PACKED_CALL
/* Runs some of the steps: the first and the end follow the sizes. */
int $name$_part_packed(void *const *arguments, const int64_t *sizes, void *workspace) {
  return $name$_steps(arguments, sizes, workspace, false, (int)sizes[$sizes$], (int)sizes[$sizes$ + 1]);
}

size_t $name$_part_packed_workspace_bytes(const int64_t *sizes) { return $name$_bytes(sizes); }

const char *$name$_part_error_string(int code) { return $name$_error_string(code); }
#endif


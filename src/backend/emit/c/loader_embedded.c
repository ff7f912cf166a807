// The same for weights that are part of the library.
struct $name$_model {
  const char *weights;
};

DOJO_ANYWHERE int $name$_load(const char *weights_path, $name$_model **model) {
  static $name$_model embedded = {$name$_weights};
  *model = dojo_processor_suits() ? &embedded : NULL;
  return *model ? $ok$ : $wrong_processor$;
}

void $name$_free($name$_model *model) {}


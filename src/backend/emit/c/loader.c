// A CPU's handle to its weights.
struct $name$_model {
  const char *weights;
};

DOJO_ANYWHERE int $name$_load(const char *weights_path, $name$_model **model) {
  *model = NULL;
  if (!dojo_processor_suits()) return $wrong_processor$;
  const char *weights;
  const int status = $name$_map(weights_path, &weights);
  if (status != $ok$) return status;
  *model = malloc(sizeof **model);
  if (!*model) {
    $name$_unmap(weights);
    return $out_of_memory$;
  }
  (*model)->weights = weights;
  return $ok$;
}

void $name$_free($name$_model *model) {
  if (model) $name$_unmap(model->weights);
  free(model);
}


// The mapping stays, since kernels take single numbers from the host.
struct $name$_model {
  dojo_memory weights;
};

int $name$_load(const char *weights_path, $name$_model **model, $queue_type$$queue$) {
  *model = NULL;
  const char *weights;
  const int status = $name$_map(weights_path, &weights);
  if (status != 0) return status;
  dojo_call call = dojo_begin($queue$);
  const dojo_buffer copy = dojo_lasting_copy(&call, weights, $bytes$);
  if (copy) *model = ($name$_model *)malloc(sizeof **model);
  if (*model) {
    (*model)->weights = dojo_place(copy, weights);
    return 0;
  }
  dojo_drop(copy);
  $name$_unmap(weights);
  return dojo_note(&call, DOJO_OUT_OF_MEMORY);
}

void $name$_free($name$_model *model) {
  if (!model) return;
  dojo_drop(model->weights.buffer);
  $name$_unmap((const char *)model->weights.host);
  free(model);
}


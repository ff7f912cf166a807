// The handle to a model's weights on a GPU, in NAME.h.
/* The weights on one device, which any number of threads may share. */
typedef struct $name$_model $name$_model;

/* Copies the weights to the device, and waits until they are there. $loading$ */
int $name$_load(const char *weights_path, $name$_model **model, $queue_type$$queue$);

/* Releases the weights once the device has done with them. A null model is ignored. */
void $name$_free($name$_model *model);


// The handle to a model's weights, in NAME.h.
/* The weights, which any number of threads may share. */
typedef struct $name$_model $name$_model;

/* $loading$ */
int $name$_load(const char *weights_path, $name$_model **model);

/* Releases the weights once no call is using them. A null model is ignored. */
void $name$_free($name$_model *model);


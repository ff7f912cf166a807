// What a model's steps are written in, for a GPU.
#define DOJO_NOWHERE dojo_place(NULL, NULL)
#ifdef __cplusplus
#define DOJO_ARRAYS(...) std::initializer_list<dojo_memory>{__VA_ARGS__}.begin()
#else
#define DOJO_ARRAYS(...) (const dojo_memory[]){__VA_ARGS__}
#endif

/* A kernel's own code for a bad subscript becomes its layer's. */
static int dojo_blame(dojo_call *call, int status, int code) {
  if (status > DOJO_DEVICE_FAILED) call->status = code;
  return call->status;
}


// CUDA's types, for gpu_types.c.
typedef void *dojo_buffer;
typedef cudaStream_t dojo_queue;
typedef int dojo_state;

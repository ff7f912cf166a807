// What a model's steps are written in, on a CPU.
typedef void *dojo_memory;
typedef void dojo_call;
#define DOJO_NOWHERE NULL
#define DOJO_ARRAYS(...) (const dojo_memory[]){__VA_ARGS__}
#define dojo_at(memory, offset) ((char *)(memory) + (offset))
/* A kernel's own code for a bad subscript becomes its layer's. */
#define dojo_blame(call, status, code) ((status) ? (code) : 0)


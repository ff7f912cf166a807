// The thin layer over CUDA that gpu_calls.c stands on.
static void dojo_check(dojo_call *call, cudaError_t error) {
  if (error == cudaSuccess) return;
  dojo_note(call, error == cudaErrorMemoryAllocation ? DOJO_OUT_OF_MEMORY : DOJO_DEVICE_FAILED);
  cudaGetLastError();
}

static char *dojo_address(dojo_memory memory) { return (char *)memory.buffer + memory.offset; }

static dojo_queue dojo_own_queue(void) { return NULL; }

static void dojo_end_own_queue(void) {}

static int dojo_device_number(void) {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

static dojo_call dojo_begin(dojo_queue queue) {
  const dojo_call call = {queue, dojo_may_use_driver() ? 0 : DOJO_DEVICE_FAILED, 0};
  return call;
}

static dojo_memory dojo_aligned(dojo_buffer buffer) {
  return dojo_at(dojo_place(buffer, NULL), -(uintptr_t)buffer % DOJO_LINE);
}

static dojo_buffer dojo_allocate(dojo_call *call, size_t bytes) {
  void *buffer = NULL;
  if (call->status == 0 && bytes > 0) dojo_check(call, cudaMallocAsync(&buffer, bytes, call->queue));
  return buffer;
}

static void dojo_release(dojo_call *call, dojo_buffer buffer) {
  if (buffer) dojo_check(call, cudaFreeAsync(buffer, call->queue));
}

static void dojo_wait(dojo_call *call) {
  if (call->status == 0) dojo_check(call, cudaStreamSynchronize(call->queue));
}

static void dojo_upload(dojo_call *call, dojo_memory to, const void *from, size_t bytes) {
  if (call->status != 0 || bytes == 0) return;
  dojo_check(call, cudaMemcpyAsync(dojo_address(to), from, bytes, cudaMemcpyHostToDevice, call->queue));
}

static void dojo_download(dojo_call *call, void *to, dojo_memory from, size_t bytes) {
  if (call->status != 0 || bytes == 0) return;
  dojo_check(call, cudaMemcpyAsync(to, dojo_address(from), bytes, cudaMemcpyDeviceToHost, call->queue));
  dojo_wait(call);
}

static void dojo_drop(dojo_buffer buffer) {
  if (buffer && !dojo_is_forked) cudaFree(buffer);
}

static dojo_buffer dojo_lasting_copy(dojo_call *call, const void *from, size_t bytes) {
  void *buffer = NULL;
  if (call->status == 0) dojo_check(call, cudaMalloc(&buffer, bytes));
  dojo_upload(call, dojo_place(buffer, NULL), from, bytes);
  dojo_wait(call);
  if (call->status != 0) dojo_drop(buffer);
  return call->status == 0 ? buffer : NULL;
}

template <class Kernel, size_t count>
static void dojo_launch(dojo_call *call, Kernel *kernel, int64_t blocks, int threads,
    const dojo_argument (&arguments)[count]) {
  if (call->status != 0 || blocks <= 0) return;
  void *addresses[count], *places[count];
  for (size_t at = 0; at < count; ++at) {
    addresses[at] = dojo_address(arguments[at].memory);
    places[at] = arguments[at].bytes > 0 ? (void *)arguments[at].memory.host : &addresses[at];
  }
  dojo_check(call, cudaLaunchKernel(kernel, dim3((unsigned)blocks), dim3(threads), places, 0, call->queue));
}

#define DOJO_LAUNCH(call, kernel, blocks, threads, arguments) \
  dojo_launch(call, dojo_device::kernel, blocks, threads, arguments)

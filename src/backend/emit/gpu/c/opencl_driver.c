// The thin layer over OpenCL that gpu_calls.c stands on.
static void dojo_check(dojo_call *call, cl_int error) {
  if (error == CL_SUCCESS) return;
  const bool lacks_memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
      error == CL_OUT_OF_HOST_MEMORY || error == CL_INVALID_BUFFER_SIZE;
  dojo_note(call, lacks_memory ? DOJO_OUT_OF_MEMORY : DOJO_DEVICE_FAILED);
}

/* The first GPU, or else the first device of any kind. */
static cl_device_id dojo_first_device(void) {
  const cl_device_type kinds[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
  cl_platform_id platforms[16];
  cl_device_id device;
  cl_uint count = 0;
  if (clGetPlatformIDs(16, platforms, &count) != CL_SUCCESS) return NULL;
  for (int kind = 0; kind < 2; ++kind) {
    for (cl_uint at = 0; at < count && at < 16; ++at) {
      if (clGetDeviceIDs(platforms[at], kinds[kind], 1, &device, NULL) == CL_SUCCESS) return device;
    }
  }
  return NULL;
}

/* The queue of the packed calls, and the program for each context and device. */
static dojo_queue dojo_own;
static cl_context dojo_own_context;
static struct dojo_built { dojo_state state; struct dojo_built *next; } *dojo_programs;
static pthread_mutex_t dojo_lock = PTHREAD_MUTEX_INITIALIZER;

static dojo_queue dojo_own_queue(void) {
  if (!dojo_may_use_driver()) return NULL;
  pthread_mutex_lock(&dojo_lock);
  const cl_device_id device = dojo_own ? NULL : dojo_first_device();
  if (device && !dojo_own_context) dojo_own_context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  if (device && dojo_own_context) dojo_own = clCreateCommandQueue(dojo_own_context, device, 0, NULL);
  const dojo_queue result = dojo_own;
  pthread_mutex_unlock(&dojo_lock);
  return result;
}

/* A context takes memory on the device too. */
static void dojo_end_own_queue(void) {
  pthread_mutex_lock(&dojo_lock);
  if (dojo_own) {
    clFinish(dojo_own);
    clReleaseCommandQueue(dojo_own);
  }
  struct dojo_built **link = &dojo_programs;
  while (*link && (*link)->state.context != dojo_own_context) link = &(*link)->next;
  struct dojo_built *const built = *link;
  if (built) {
    *link = built->next;
    if (built->state.program) clReleaseProgram(built->state.program);
    clReleaseContext(built->state.context);
    free(built);
  }
  if (dojo_own_context) clReleaseContext(dojo_own_context);
  dojo_own = NULL;
  dojo_own_context = NULL;
  pthread_mutex_unlock(&dojo_lock);
}

static int dojo_device_number(void) { return 0; }

/* Null, with the compiler's words on stderr, if the device cannot take the kernels. */
static cl_program dojo_compile(cl_context context, cl_device_id device) {
  const char *source = dojo_device_source;
  const cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (!program) return NULL;
  cl_device_fp_config floats = 0;
  clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
  const char *const options =
      floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
  if (clBuildProgram(program, 1, &device, options, NULL, NULL) == CL_SUCCESS) return program;
  size_t bytes = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
  char *const log = calloc(bytes + 1, 1);
  if (log && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL) == CL_SUCCESS) {
    fputs(log, stderr);
  }
  free(log);
  clReleaseProgram(program);
  return NULL;
}

static cl_program dojo_program_for(cl_context context, cl_device_id device) {
  pthread_mutex_lock(&dojo_lock);
  struct dojo_built *found = dojo_programs;
  while (found && (found->state.context != context || found->state.device != device)) found = found->next;
  if (!found && (found = malloc(sizeof *found))) {
    /* Holding the context keeps another from being made at its address. */
    clRetainContext(context);
    *found = (struct dojo_built){{context, device, dojo_compile(context, device)}, dojo_programs};
    dojo_programs = found;
  }
  pthread_mutex_unlock(&dojo_lock);
  return found ? found->state.program : NULL;
}

static dojo_call dojo_begin(dojo_queue queue) {
  dojo_call call = {queue, queue && dojo_may_use_driver() ? 0 : DOJO_DEVICE_FAILED, {NULL, NULL, NULL}};
  if (call.status != 0) return call;
  dojo_state *const state = &call.state;
  cl_command_queue_properties properties = 0;
  dojo_check(&call, clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof state->context, &state->context, NULL));
  dojo_check(&call, clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof state->device, &state->device, NULL));
  dojo_check(&call, clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
  if (call.status == 0) state->program = dojo_program_for(state->context, state->device);
  if (!state->program || (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    dojo_note(&call, DOJO_DEVICE_FAILED);
  }
  return call;
}

static dojo_memory dojo_aligned(dojo_buffer buffer) { return dojo_place(buffer, NULL); }

static dojo_buffer dojo_allocate(dojo_call *call, size_t bytes) {
  if (call->status != 0 || bytes == 0) return NULL;
  cl_int error;
  const cl_mem buffer = clCreateBuffer(call->state.context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  dojo_check(call, error);
  return buffer;
}

static void dojo_drop(dojo_buffer buffer) {
  if (buffer && !dojo_is_forked) clReleaseMemObject(buffer);
}

/* A buffer lasts until the commands that use it have run. */
static void dojo_release(dojo_call *call, dojo_buffer buffer) { dojo_drop(buffer); }

static void dojo_wait(dojo_call *call) {
  if (call->status == 0) dojo_check(call, clFinish(call->queue));
}

static void dojo_upload(dojo_call *call, dojo_memory to, const void *from, size_t bytes) {
  if (call->status != 0 || bytes == 0) return;
  dojo_check(call, clEnqueueWriteBuffer(call->queue, to.buffer, CL_TRUE, to.offset, bytes, from, 0, NULL, NULL));
}

static void dojo_download(dojo_call *call, void *to, dojo_memory from, size_t bytes) {
  if (call->status != 0 || bytes == 0) return;
  dojo_check(call, clEnqueueReadBuffer(call->queue, from.buffer, CL_TRUE, from.offset, bytes, to, 0, NULL, NULL));
}

static dojo_buffer dojo_lasting_copy(dojo_call *call, const void *from, size_t bytes) {
  const cl_mem buffer = dojo_allocate(call, bytes);
  dojo_upload(call, dojo_place(buffer, NULL), from, bytes);
  dojo_wait(call);
  if (call->status != 0) dojo_drop(buffer);
  return call->status == 0 ? buffer : NULL;
}

/* Each launch has a kernel object of its own, since threads cannot share one's arguments. */
static void dojo_launch(dojo_call *call, const char *name, int64_t blocks, size_t threads,
    const dojo_argument *arguments, size_t count) {
  if (call->status != 0 || blocks <= 0) return;
  cl_int error;
  const cl_kernel kernel = clCreateKernel(call->state.program, name, &error);
  dojo_check(call, error);
  if (!kernel) return;
  cl_uint next = 0;
  for (const dojo_argument *argument = arguments; argument < arguments + count; ++argument) {
    const dojo_memory *const memory = &argument->memory;
    if (argument->bytes > 0) {
      dojo_check(call, clSetKernelArg(kernel, next++, argument->bytes, memory->host));
    } else {
      dojo_check(call, clSetKernelArg(kernel, next++, sizeof memory->buffer, &memory->buffer));
      dojo_check(call, clSetKernelArg(kernel, next++, sizeof memory->offset, &memory->offset));
    }
  }
  const size_t all = (size_t)blocks * threads;
  if (call->status == 0) {
    dojo_check(call, clEnqueueNDRangeKernel(call->queue, kernel, 1, NULL, &all, &threads, 0, NULL, NULL));
  }
  clReleaseKernel(kernel);
}

#define DOJO_LAUNCH(call, kernel, blocks, threads, arguments) \
  dojo_launch(call, #kernel, blocks, threads, arguments, sizeof arguments / sizeof *arguments)

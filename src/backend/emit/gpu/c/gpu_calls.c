// Runs a dojo_work, above a driver's functions.

static void dojo_fetch(dojo_call *call, void *number, dojo_memory from, size_t bytes) {
  if (from.host) {
    memcpy(number, from.host, bytes);
  } else {
    dojo_download(call, number, from, bytes);
  }
}

typedef struct {
  /* Checks the sizes, and gives the bytes of the workspace and then of each array. */
  int (*measure)(const int64_t *sizes, int64_t *bytes);
  int (*enqueue)(dojo_call *call, const dojo_memory *arrays, const int64_t *sizes, dojo_memory workspace);
  /* For each array: v if it passes by value, r if it is read, w if written, k if it is the weights. */
  const char *uses;
} dojo_work;

static size_t dojo_workspace_bytes(const dojo_work *work, const int64_t *sizes) {
  int64_t bytes[strlen(work->uses) + 1];
  return work->measure(sizes, bytes) == 0 && bytes[0] > 0 ? (size_t)bytes[0] + DOJO_LINE - 1 : 0;
}

static int dojo_run(const dojo_work *work, const dojo_memory *arrays, const int64_t *sizes,
    dojo_buffer workspace, bool allocates, dojo_queue queue) {
  const size_t bytes = dojo_workspace_bytes(work, sizes);
  if (bytes > 0 && !allocates && !workspace) return DOJO_NO_WORKSPACE;
  dojo_call call = dojo_begin(queue);
  if (allocates) workspace = bytes > 0 ? dojo_allocate(&call, bytes) : NULL;
  work->enqueue(&call, arrays, sizes, dojo_aligned(workspace));
  if (allocates) dojo_release(&call, workspace);
  return call.status;
}

#ifdef DOJO_PACKED_CALL
/* What packed calls keep on each device, for as long as anyone holds the library. */
static dojo_buffer dojo_copies[256];
static int dojo_holders;
static bool dojo_is_exiting;
static pthread_mutex_t dojo_keeping = PTHREAD_MUTEX_INITIALIZER;

/* A holder may outlast the driver, which ends in a handler of its own. */
static void dojo_note_exit(void) { dojo_is_exiting = true; }

static void dojo_watch_exit(void) { atexit(dojo_note_exit); }

static dojo_call dojo_begin_packed(dojo_queue queue) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, dojo_watch_exit);
  return dojo_begin(queue);
}

static void dojo_hold(int change) {
  if (dojo_is_forked || dojo_is_exiting) return;
  pthread_mutex_lock(&dojo_keeping);
  dojo_holders += change;
  for (int device = 0; device < 256 && dojo_holders == 0; ++device) {
    dojo_drop(dojo_copies[device]);
    dojo_copies[device] = NULL;
  }
  if (dojo_holders == 0) dojo_end_own_queue();
  pthread_mutex_unlock(&dojo_keeping);
}

/* Every call has the same weights, so each device is sent them once. */
static dojo_memory dojo_kept(dojo_call *call, const void *weights, int64_t bytes) {
  if (call->status != 0) return dojo_place(NULL, weights);
  pthread_mutex_lock(&dojo_keeping);
  dojo_buffer *const copy = &dojo_copies[dojo_device_number() % 256];
  if (!*copy) *copy = dojo_lasting_copy(call, weights, bytes);
  const dojo_memory memory = dojo_place(*copy, weights);
  pthread_mutex_unlock(&dojo_keeping);
  return memory;
}

static int64_t dojo_time_when_idle(dojo_call *call) {
  struct timespec now;
  dojo_wait(call);
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Calls the function that the header declares. */
typedef int dojo_export(const dojo_memory *arrays, const int64_t *sizes, dojo_buffer workspace,
    dojo_queue queue);

/* Takes arrays in the host's memory. The first run goes through `exported`, if there is one, and
 * then it times `repeats` more. */
static int dojo_run_on_copies(const dojo_work *work, dojo_export *exported, void *const *arguments,
    const int64_t *sizes, int64_t repeats, int64_t *nanoseconds) {
  const char *const uses = work->uses;
  int64_t bytes[strlen(uses) + 1];
  dojo_memory arrays[strlen(uses) + 1];
  const int status = work->measure(sizes, bytes);
  if (status != 0) return status;
  dojo_call call = dojo_begin_packed(dojo_own_queue());
  for (int at = 0; uses[at]; ++at) {
    if (uses[at] == 'v') {
      arrays[at] = dojo_place(NULL, arguments[at]);
    } else if (uses[at] == 'k') {
      arrays[at] = dojo_kept(&call, arguments[at], bytes[at + 1]);
    } else {
      arrays[at] = dojo_place(dojo_allocate(&call, bytes[at + 1]), NULL);
      dojo_upload(&call, arrays[at], arguments[at], bytes[at + 1]);
    }
  }
  const dojo_buffer workspace = dojo_allocate(&call, dojo_workspace_bytes(work, sizes));
  if (exported && call.status == 0) {
    dojo_note(&call, exported(arrays, sizes, workspace, call.queue));
  } else {
    work->enqueue(&call, arrays, sizes, dojo_aligned(workspace));
  }
  const int64_t start = dojo_time_when_idle(&call);
  for (int64_t turn = 0; turn < repeats; ++turn) {
    work->enqueue(&call, arrays, sizes, dojo_aligned(workspace));
  }
  if (repeats > 0) *nanoseconds = dojo_time_when_idle(&call) - start;
  for (int at = 0; uses[at]; ++at) {
    if (uses[at] == 'w' && repeats == 0) dojo_download(&call, arguments[at], arrays[at], bytes[at + 1]);
    if (uses[at] == 'w' || uses[at] == 'r') dojo_release(&call, arrays[at].buffer);
  }
  dojo_release(&call, workspace);
  return call.status;
}

/* Takes arrays in the device's memory, but numbers and the weights in the host's. */
static int dojo_run_in_place(const dojo_work *work, void *const *arguments, const int64_t *sizes,
    void *workspace, void *queue) {
  const char *const uses = work->uses;
  int64_t bytes[strlen(uses) + 1];
  dojo_memory arrays[strlen(uses) + 1];
  dojo_call call = dojo_begin_packed((dojo_queue)queue);
  if (dojo_note(&call, work->measure(sizes, bytes))) return call.status;
  for (int at = 0; uses[at]; ++at) {
    arrays[at] = uses[at] == 'v' ? dojo_place(NULL, arguments[at])
               : uses[at] == 'k' ? dojo_kept(&call, arguments[at], bytes[at + 1])
                                 : dojo_place((dojo_buffer)arguments[at], NULL);
  }
  return work->enqueue(&call, arrays, sizes, dojo_aligned((dojo_buffer)workspace));
}

#define DOJO_PACKED_THROUGH(name, exported) \
  DOJO_EXPORT int name##_packed(void *const *arguments, const int64_t *sizes, void *workspace) { \
    return dojo_run_on_copies(&name##_work, exported, arguments, sizes, 0, NULL); \
  } \
  DOJO_EXPORT size_t name##_packed_workspace_bytes(const int64_t *sizes) { return 0; } \
  DOJO_EXPORT int name##_packed_time(void *const *arguments, const int64_t *sizes, int64_t calls, \
      int64_t *nanoseconds) { \
    return dojo_run_on_copies(&name##_work, exported, arguments, sizes, calls, nanoseconds); \
  } \
  DOJO_EXPORT int name##_packed_on_device(void *const *arguments, const int64_t *sizes, \
      void *workspace, void *queue) { \
    return dojo_run_in_place(&name##_work, arguments, sizes, workspace, queue); \
  } \
  DOJO_EXPORT void name##_packed_hold(int change) { dojo_hold(change); } \
  DOJO_EXPORT size_t name##_packed_device_bytes(const int64_t *sizes) { \
    return dojo_workspace_bytes(&name##_work, sizes); \
  }
#define DOJO_PACKED(name) DOJO_PACKED_THROUGH(name, NULL)
#define DOJO_PACKED_PUBLIC(name) \
  static dojo_export name##_exported; \
  DOJO_PACKED_THROUGH(name, name##_exported)
#else
#define DOJO_PACKED(name)
#define DOJO_PACKED_PUBLIC(name)
#endif


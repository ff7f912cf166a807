// Goes between a driver's types and its functions.

/* A place in the device's memory, a copy in the host's, or both. */
typedef struct {
  dojo_buffer buffer;
  int64_t offset;
  const void *host;
} dojo_memory;

/* An array, or else the bytes of a number. */
typedef struct {
  dojo_memory memory;
  size_t bytes;
} dojo_argument;

/* Once its status is an error, a call asks nothing more of the device. */
typedef struct {
  dojo_queue queue;
  int status;
  dojo_state state;
} dojo_call;

enum { DOJO_OUT_OF_MEMORY = 2, DOJO_NO_WORKSPACE = 3, DOJO_DEVICE_FAILED = 4 };

/* A driver's threads are gone after fork, and a call in the child would wait for them for ever. */
static bool dojo_is_forked;

static void dojo_note_fork(void) { dojo_is_forked = true; }

static void dojo_watch_forks(void) { pthread_atfork(NULL, NULL, dojo_note_fork); }

static bool dojo_may_use_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, dojo_watch_forks);
  return !dojo_is_forked;
}

static int dojo_note(dojo_call *call, int status) {
  if (call->status == 0) call->status = status;
  return call->status;
}

static dojo_memory dojo_place(dojo_buffer buffer, const void *host) {
  const dojo_memory memory = {buffer, 0, host};
  return memory;
}

static dojo_memory dojo_at(dojo_memory memory, int64_t offset) {
  memory.offset += offset;
  if (memory.host) memory.host = (const char *)memory.host + offset;
  return memory;
}

static dojo_argument dojo_array(dojo_memory memory) {
  const dojo_argument argument = {memory, 0};
  return argument;
}

static dojo_argument dojo_number(const void *number, size_t bytes) {
  const dojo_argument argument = {dojo_place(NULL, number), bytes};
  return argument;
}


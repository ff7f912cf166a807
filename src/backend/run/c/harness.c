// The program that backend/run/harness.h describes. DOJO_RUNS_avx2 and the like are put before it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { LOAD, WORKSPACE, EXPLAIN, CALL };
enum { READ, WRITTEN, UPDATED };
enum { MARGIN = 0xFF, GUARD = 1 << 20, SMALL_PAGE = 4096, ANY_WIDTH = 1024 };

static void give_up(const char *cause) {
  fprintf(stderr, "dojo's harness: %s\n", cause);
  exit(1);
}

static void *resized(void *memory, int64_t bytes) {
  memory = realloc(memory, bytes + 1);
  if (!memory) give_up("not enough memory");
  return memory;
}

/* What the machine has */

static void print_lines(const char *path, const char *const *starts) {
  FILE *file = fopen(path, "r");
  char line[512];
  while (file && fgets(line, sizeof line, file) && line[0] != '\n') {
    line[strcspn(line, "\n")] = 0;
    for (const char *const *start = starts; *start; ++start) {
      const char *colon = strchr(line, ':');
      if (strncmp(line, *start, strlen(*start)) == 0) fputs(colon ? colon + 1 : line, stdout);
    }
  }
  putchar('\n');
}

static int find_cuda(char *name, int room) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) return 0;
  int (*start)(unsigned) = dlsym(driver, "cuInit");
  int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
  return start && get_name && start(0) == 0 && get_name(name, room, 0) == 0;
}

/* As in a library: the first GPU, or else the first device of any kind. */
static int find_opencl(char *name, int room) {
  void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!loader) return 0;
  /* Oclgrind puts itself in the loader's place. */
  if (dlsym(RTLD_DEFAULT, "clGetPlatformIDs")) loader = RTLD_DEFAULT;
  int (*get_platforms)(unsigned, void **, unsigned *) = dlsym(loader, "clGetPlatformIDs");
  int (*get_devices)(void *, uint64_t, unsigned, void **, void *) = dlsym(loader, "clGetDeviceIDs");
  int (*get_info)(void *, unsigned, size_t, void *, void *) = dlsym(loader, "clGetDeviceInfo");
  const uint64_t kinds[] = {4 /* a GPU */, 0xFFFFFFFF};
  void *platforms[16], *device;
  unsigned count = 0;
  if (get_platforms(16, platforms, &count) != 0) return 0;
  for (int kind = 0; kind < 2; ++kind) {
    for (unsigned at = 0; at < count && at < 16; ++at) {
      if (get_devices(platforms[at], kinds[kind], 1, &device, NULL) != 0) continue;
      return get_info(device, 0x102B /* its name */, room, name, NULL) == 0;
    }
  }
  return 0;
}

/* The widest vectors that the processor has of these instructions; 0 if it lacks them. */
static int vector_bytes(const char *set) {
#if defined(__x86_64__)
  if (strcmp(set, "avx2") == 0) return DOJO_RUNS_avx2 ? 32 : 0;
  if (strcmp(set, "avx512") == 0) return DOJO_RUNS_avx512 ? 64 : 0;
#elif defined(__riscv)
  if (strcmp(set, "rvv") == 0) {
    if (!(getauxval(AT_HWCAP) >> ('V' - 'A') & 1)) return 0;
    /* A draft's vectors refuse `vsetvli t0, zero, e8, m1, ta, ma`, by the sign of vtype. */
    long type, bytes = 0;
    __asm__ volatile(".word 0x0C0072D7\n\tcsrr %0, 0xC21" : "=r"(type) : : "t0");
    if (type >= 0) __asm__ volatile("csrr %0, 0xC22" : "=r"(bytes));
    return bytes;
  }
#endif
  return ANY_WIDTH;
}

/* The words that tell of extensions, numbered as in core/target/extensions.h. */
static void print_words(void) {
#if defined(__x86_64__)
  for (unsigned number = 0; number < 8; ++number) {
    unsigned words[4] = {0};
    __get_cpuid_count(7, number / 4, &words[0], &words[1], &words[2], &words[3]);
    printf("word%u=%u\n", number, words[number % 4]);
  }
#else
  printf("word%d=%lu\n", AT_HWCAP, getauxval(AT_HWCAP));
  printf("word%d=%lu\n", AT_HWCAP2, getauxval(AT_HWCAP2));
#endif
}

static void greet(const char *set) {
  char device[256] = "";
  int width = vector_bytes(set);
  if (strcmp(set, "cuda") == 0 && !find_cuda(device, sizeof device)) width = 0;
  if (strcmp(set, "opencl") == 0 && !find_opencl(device, sizeof device)) width = 0;
  printf("harness=dojo\nvector_bytes=%d\n", width);
  print_words();
  printf("boot=");
  print_lines("/proc/sys/kernel/random/boot_id", (const char *[]){"", NULL});
  printf("processor=%s", device[0] ? device : set);
  const char *facts[] = {"model", "cpu family", "CPU implementer", "CPU part", "uarch", NULL};
  print_lines(device[0] ? "" : "/proc/cpuinfo", facts);
}

/* Messages */

static FILE *replies;

static void get_bytes(void *place, int64_t bytes) {
  if (fread(place, 1, bytes, stdin) != (size_t)bytes) _exit(0);
}

static int64_t get_number(void) {
  int64_t number;
  get_bytes(&number, sizeof number);
  return number;
}

static void *get_text(int64_t *length) {
  const int64_t bytes = get_number();
  char *text = resized(NULL, bytes);
  get_bytes(text, bytes);
  text[bytes] = 0;
  if (length) *length = bytes;
  return text;
}

static void put_number(int64_t number) { fwrite(&number, sizeof number, 1, replies); }

static void put_text(const char *text) {
  put_number(strlen(text));
  fputs(text, replies);
}

/* Arrays, each between unmapped pages */

typedef struct {
  char *pages, *data, *original;
  int64_t page_bytes, bytes, use;
} Array;

static void place(Array *array, int64_t bytes, int64_t offset) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  if (array->pages) munmap(array->pages - GUARD, array->page_bytes + 2 * GUARD);
  array->bytes = bytes;
  array->page_bytes = (offset + bytes + page - 1) / page * page;
  char *start = mmap(NULL, array->page_bytes + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  array->pages = start + GUARD;
  /* QEMU refuses to protect no pages. */
  if (start == MAP_FAILED ||
      (array->page_bytes > 0 && mprotect(array->pages, array->page_bytes, PROT_READ | PROT_WRITE))) {
    give_up("not enough memory");
  }
  memset(array->pages, MARGIN, array->page_bytes);
  const int ends_a_page = (offset + bytes) % SMALL_PAGE == 0;
  array->data = array->pages + (ends_a_page ? array->page_bytes - bytes : offset);
}

static void get_array(Array *array) {
  array->use = get_number();
  const int64_t bytes = get_number(), offset = get_number();
  if (!get_number()) return;
  place(array, bytes, offset);
  get_bytes(array->data, bytes);
  if (array->use == READ) mprotect(array->pages, array->page_bytes, PROT_READ);
  if (array->use == UPDATED) memcpy(array->original = resized(array->original, bytes), array->data, bytes);
}

static int has_clean_margins(const Array *array) {
  for (const char *at = array->pages; at < array->pages + array->page_bytes; ++at) {
    if (at == array->data) at += array->bytes;
    if (at < array->pages + array->page_bytes && (unsigned char)*at != MARGIN) return 0;
  }
  return 1;
}

/* Requests */

static void **libraries;
static Array *arrays, workspace;
static int64_t library_count, array_room;

static void load(void) {
  int64_t bytes;
  char *binary = get_text(&bytes), path[4096];
  const char *folder = getenv("TMPDIR");
  snprintf(path, sizeof path, "%s/dojo-%lld-XXXXXX", folder && *folder ? folder : "/tmp", (long long)library_count);
  FILE *file = fdopen(mkstemp(path), "w");
  if (!file || fwrite(binary, 1, bytes, file) != (size_t)bytes || fclose(file)) {
    give_up("cannot write a temporary file");
  }
  libraries = resized(libraries, (library_count + 1) * sizeof *libraries);
  libraries[library_count] = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  unlink(path);
  free(binary);
  put_text(libraries[library_count++] ? "" : dlerror());
}

static void *find(void *library, const char *name, const char *suffix) {
  char *full = resized(NULL, strlen(name) + strlen(suffix));
  void *address = dlsym(library, strcat(strcpy(full, name), suffix));
  free(full);
  return address;
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int run(void *library, const char *name, int64_t count, const int64_t *sizes, int64_t calls,
               int64_t *nanoseconds) {
  int (*packed)(void *const *, const int64_t *, void *) = find(library, name, "_packed");
  int (*timed)(void *const *, const int64_t *, int64_t, int64_t *) = find(library, name, "_packed_time");
  size_t (*workspace_bytes)(const int64_t *) = find(library, name, "_packed_workspace_bytes");
  void *pointers[count + 1];
  int updates = 0, code = 0;
  for (int64_t at = 0; at < count; ++at) {
    pointers[at] = arrays[at].data;
    updates |= arrays[at].use == UPDATED;
  }
  if (timed && calls > 0) return timed(pointers, sizes, calls, nanoseconds);
  const int64_t bytes = workspace_bytes(sizes);
  if (calls == 0 || !workspace.pages || bytes > workspace.bytes) {
    place(&workspace, bytes, -bytes & (SMALL_PAGE - 1));
  }
  if (calls == 0) return packed(pointers, sizes, workspace.data);
  const int64_t together = updates ? 1 : calls;
  for (int64_t done = 0; done < calls; done += together) {
    for (Array *array = arrays; array < arrays + count; ++array) {
      if (array->use == UPDATED) memcpy(array->data, array->original, array->bytes);
    }
    *nanoseconds -= now();
    for (int64_t turn = 0; turn < together; ++turn) code = packed(pointers, sizes, workspace.data);
    *nanoseconds += now();
  }
  return code;
}

static void call(void *library, const char *name, const int64_t *sizes) {
  const int64_t calls = get_number(), count = get_number();
  arrays = resized(arrays, (count > array_room ? count : array_room) * sizeof *arrays);
  while (array_room < count) arrays[array_room++] = (Array){0};
  for (int64_t at = 0; at < count; ++at) get_array(&arrays[at]);
  int64_t nanoseconds = 0;
  const int code = run(library, name, count, sizes, calls, &nanoseconds);
  int is_clean = has_clean_margins(&workspace);
  for (int64_t at = 0; at < count; ++at) is_clean &= has_clean_margins(&arrays[at]);
  put_text(is_clean ? "" : "the library writes outside its arrays");
  if (!is_clean) return;
  put_number(code);
  put_number(nanoseconds);
  for (Array *array = arrays; array < arrays + count && calls == 0; ++array) {
    if (array->use != READ) fwrite(array->data, 1, array->bytes, replies);
  }
}

static void serve(int64_t request) {
  void *library = libraries[get_number()];
  char *name = get_text(NULL);
  if (!find(library, name, "_packed")) give_up("the library lacks an export");
  int64_t *numbers = get_text(NULL);
  if (request == CALL) {
    call(library, name, numbers);
  } else if (request == WORKSPACE) {
    put_text("");
    put_number(((size_t (*)(const int64_t *))find(library, name, "_packed_workspace_bytes"))(numbers));
  } else {
    put_text("");
    put_text(((const char *(*)(int))find(library, name, "_error_string"))(*numbers));
  }
  free(name);
  free(numbers);
}

int main(int count, char **words) {
  /* The tuner limits its children's memory, and a GPU's driver reserves far more than it uses. */
  struct rlimit limit;
  getrlimit(RLIMIT_DATA, &limit);
  setrlimit(RLIMIT_DATA, &(struct rlimit){limit.rlim_max, limit.rlim_max});
  if (count > 1) {
    greet(words[1]);
    return 0;
  }
  /* Whatever a driver prints must not be taken for a reply. */
  replies = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (;; fflush(replies)) {
    const int64_t request = get_number();
    if (request == LOAD) {
      load();
    } else {
      serve(request);
    }
  }
}

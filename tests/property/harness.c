/* Calls one kernel of a batch, on arrays that have no room to spare on either side.
 *
 *     harness KERNEL INPUT OUTPUT
 *
 * INPUT holds 64-bit counts and raw bytes: the first turn (which picks the layout in memory), the
 * number of calls, and for each call the number of sizes, the sizes, the number of arrays, and each
 * array's length and bytes. After each call OUTPUT gets its int result and each array's bytes. */
#define _DEFAULT_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Defines KERNELS(X) as X(name) for each kernel. */
#include "kernels.h"

#define DECLARE(name)                                     \
  int name##_packed(void* const*, const int64_t*, void*); \
  size_t name##_packed_workspace_bytes(const int64_t*);
KERNELS(DECLARE)

#define ENTRY(name) {name##_packed, name##_packed_workspace_bytes},
static const struct Kernel {
  int (*call)(void* const*, const int64_t*, void*);
  size_t (*workspace_bytes)(const int64_t*);
} kernels[] = {KERNELS(ENTRY)};

enum { kMostArguments = 256, kPoison = 0x7b };

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "harness: cannot %s\n", what);
  exit(2);
}

/* The sanitizer does not see masked loads and gathers, but an unmapped page does. */
static void* allocate(size_t bytes, int at_end) {
#ifdef SANITIZED
  (void)at_end;
  return malloc(bytes);
#else
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  const size_t usable = (bytes + page - 1) / page * page;
  char* start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED && mprotect(start + page, usable, PROT_READ | PROT_WRITE) == 0,
          "map");
  return start + page + (at_end ? usable - bytes : 0);
#endif
}

static void release(void* memory) {
#ifdef SANITIZED
  free(memory);
#else
  (void)memory;
#endif
}

static int64_t read_count(FILE* input) {
  int64_t count = 0;
  require(fread(&count, sizeof count, 1, input) == 1, "read a count");
  return count;
}

static void call(const struct Kernel* kernel, int turn, FILE* input, FILE* output) {
  int64_t sizes[kMostArguments];
  size_t lengths[kMostArguments];
  void* arrays[kMostArguments];
  const int64_t size_count = read_count(input);
  require(size_count <= kMostArguments, "take so many sizes");
  for (int i = 0; i < size_count; ++i) {
    sizes[i] = read_count(input);
  }
  const int64_t array_count = read_count(input);
  require(array_count <= kMostArguments, "take so many arrays");
  for (int i = 0; i < array_count; ++i) {
    lengths[i] = (size_t)read_count(input);
    arrays[i] = allocate(lengths[i], turn % 3 != 1);
    require(fread(arrays[i], 1, lengths[i], input) == lengths[i], "read an array");
  }

  /* Every third call allocates its own workspace. */
  const size_t workspace_bytes = kernel->workspace_bytes(sizes);
  void* workspace = turn % 3 == 2 ? NULL : allocate(workspace_bytes, 1);
  if (workspace != NULL) memset(workspace, kPoison, workspace_bytes);
  const int code = kernel->call(arrays, sizes, workspace);
  release(workspace);

  require(fwrite(&code, sizeof code, 1, output) == 1, "write a code");
  for (int i = 0; i < array_count; ++i) {
    require(fwrite(arrays[i], 1, lengths[i], output) == lengths[i], "write an array");
    release(arrays[i]);
  }
}

int main(int argc, char** argv) {
  require(argc == 4, "tell what to run");
  const int number = atoi(argv[1]);
  FILE* input = fopen(argv[2], "rb");
  FILE* output = fopen(argv[3], "wb");
  require(input != NULL && output != NULL, "open its files");
  const int64_t first_turn = read_count(input);
  const int64_t calls = read_count(input);
  for (int i = 0; i < calls; ++i) {
    call(&kernels[number], (int)first_turn + i, input, output);
  }
  fclose(input);
  require(fclose(output) == 0, "write its output");
  return 0;
}

// Runs the generated tokenizer.c. With an argument it prints each id's flag and bytes. Without, it
// reads texts, each as a 32-bit length, the bytes and their flags, and prints their ids.
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "tokenizer.c"

static void describe_tokens(void) {
  size_t size;
  const char* bytes;
  assert(!dojo_tokenizer_bytes(-1, &size) && !dojo_tokenizer_is_special(-1));
  for (int32_t id = 0; (bytes = dojo_tokenizer_bytes(id, &size)); ++id) {
    printf("%d", dojo_tokenizer_is_special(id));
    for (size_t index = 0; index < size; ++index) {
      printf(" %d", (unsigned char)bytes[index]);
    }
    puts("");
  }
}

static void print_ids(const char* text, size_t size, const unsigned char* flags) {
  enum { kFirstCapacity = 32 };
  int32_t* ids = malloc(kFirstCapacity * sizeof *ids);
  const int64_t count = dojo_tokenizer_encode(text, size, flags, ids, kFirstCapacity);
  if (count < 0) printf("%d", (int)count);
  if (count > kFirstCapacity) {
    ids = realloc(ids, (size_t)count * sizeof *ids);
    assert(dojo_tokenizer_encode(text, size, flags, ids, count) == count);
  }
  for (int64_t index = 0; index < count; ++index) {
    printf(" %d", (int)ids[index]);
  }
  free(ids);
  puts("");
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 1) describe_tokens();
  uint32_t size;
  while (fread(&size, sizeof size, 1, stdin) == 1) {
    char* text = malloc(size);
    unsigned char* flags = malloc(size);
    assert(fread(text, 1, size, stdin) == size && fread(flags, 1, size, stdin) == size);
    print_ids(text, size, memchr(flags, 1, size) ? flags : NULL);
    free(flags);
    free(text);
  }
  return 0;
}

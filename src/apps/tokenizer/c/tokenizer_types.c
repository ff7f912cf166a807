// What the generated tables are made of. The other files of this folder come after the tables, and
// each does what the C++ file of the same name does.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* A character is a code point with flags in its high bits. Ids and nodes are as wide as codes. */
enum {
  dojo_tokenizer_code_bits = 21,
  dojo_tokenizer_code = (1 << dojo_tokenizer_code_bits) - 1,
  dojo_tokenizer_plain = 1 << 24,
  dojo_tokenizer_first = 1 << 25,
  dojo_tokenizer_flags = dojo_tokenizer_plain | dojo_tokenizer_first
};

/* A list, or a sorted map with each key above the bits of its value. */
typedef struct {
  const uint64_t* at;
  size_t size;
  int value_bits;
} dojo_tokenizer_table;

typedef struct {
  /* From a node and a code to a node. */
  dojo_tokenizer_table edges;
  /* From a node to an id, with these flags above it. */
  dojo_tokenizer_table tokens;
} dojo_tokenizer_trie;

enum {
  dojo_tokenizer_single_word = 1 << 21,
  dojo_tokenizer_strips_left = 1 << 22,
  dojo_tokenizer_strips_right = 1 << 23
};

typedef struct {
  enum {
    dojo_tokenizer_step_added_tokens,
    dojo_tokenizer_step_nfc,
    dojo_tokenizer_step_replace,
    dojo_tokenizer_step_prepend,
    dojo_tokenizer_step_prepend_to_first,
    dojo_tokenizer_step_to_bytes,
    dojo_tokenizer_step_split,
    dojo_tokenizer_step_bpe
  } kind;
  dojo_tokenizer_trie trie;
  dojo_tokenizer_table pattern, content;
  /* A DFA. For each state and class: twice the next state, plus 1 if a match ends before it. */
  dojo_tokenizer_table classes, transitions;
  size_t class_count;
  /* By whether the part before is a match, and whether this one is. */
  unsigned char joins[2][2], keeps[2];
} dojo_tokenizer_step;

typedef struct {
  dojo_tokenizer_table byte_characters, whitespace, word_characters;
  dojo_tokenizer_table combining_classes, decompositions, compositions;
} dojo_tokenizer_unicode_tables;

typedef struct {
  dojo_tokenizer_table characters, byte_tokens;
  /* For each left token, a map from the right one to the rank and the result. */
  dojo_tokenizer_table merges, merge_starts;
  /* Words that are one token, though merging might not make it. */
  dojo_tokenizer_trie whole_words;
  int32_t unknown;
  int fuses_unknown;
} dojo_tokenizer_bpe_tables;

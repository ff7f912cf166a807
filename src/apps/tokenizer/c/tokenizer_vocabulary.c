// Looks things up in the generated tables.

/* The last entry whose key is at most `key`, or NULL. */
static const uint64_t* dojo_tokenizer_floor(const dojo_tokenizer_table* map, uint64_t key) {
  size_t low = 0, high = map->size;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (map->at[middle] >> map->value_bits <= key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low ? &map->at[low - 1] : NULL;
}

static int64_t dojo_tokenizer_value(const dojo_tokenizer_table* map, const uint64_t* entry) {
  return (int64_t)(*entry & (((uint64_t)1 << map->value_bits) - 1));
}

/* -1 if the key is not there. */
static int64_t dojo_tokenizer_find(const dojo_tokenizer_table* map, uint64_t key) {
  const uint64_t* entry = dojo_tokenizer_floor(map, key);
  return entry && *entry >> map->value_bits == key ? dojo_tokenizer_value(map, entry) : -1;
}

static int64_t dojo_tokenizer_find_pair(const dojo_tokenizer_table* map, int64_t first,
                                        uint32_t character) {
  const uint64_t high = (uint64_t)first << dojo_tokenizer_code_bits;
  return dojo_tokenizer_find(map, high | (character & dojo_tokenizer_code));
}

/* In this map each key starts a range of codes. */
static unsigned dojo_tokenizer_property(const dojo_tokenizer_table* map, uint32_t character) {
  const uint64_t* entry = dojo_tokenizer_floor(map, character & dojo_tokenizer_code);
  return entry ? (unsigned)dojo_tokenizer_value(map, entry) : 0;
}

/* A token's place is its row, column, length and whether it is special, in 32, 12, 12 and 1 bits.
 */
static int dojo_tokenizer_is_special(int32_t id) {
  return id >= 0 && (size_t)id < dojo_tokenizer_places.size && (dojo_tokenizer_places.at[id] & 1);
}

static const char* dojo_tokenizer_bytes(int32_t id, size_t* bytes) {
  *bytes = 0;
  if (id < 0 || (size_t)id >= dojo_tokenizer_places.size) return NULL;
  const uint64_t place = dojo_tokenizer_places.at[id];
  *bytes = place >> 1 & 4095;
  return &dojo_tokenizer_rows[place >> 25][place >> 13 & 4095];
}

/* Whether there is a token, and it may be made from characters with these flags. */
static int dojo_tokenizer_allows(int64_t id, uint32_t flags) {
  if (id < 0) return 0;
  return !(flags & dojo_tokenizer_plain) ||
         !dojo_tokenizer_is_special((int32_t)(id & dojo_tokenizer_code));
}

/* The length of the longest token at the start of the text, or 0. */
static size_t dojo_tokenizer_longest(const dojo_tokenizer_trie* trie, const uint32_t* text,
                                     size_t size, uint32_t* token) {
  size_t length = 0;
  int64_t node = 0;
  uint32_t flags = 0;
  for (size_t index = 0; index < size; ++index) {
    node = dojo_tokenizer_find_pair(&trie->edges, node, text[index]);
    if (node < 0) break;
    flags |= text[index];
    const int64_t found = dojo_tokenizer_find(&trie->tokens, (uint64_t)node);
    if (dojo_tokenizer_allows(found, flags)) {
      *token = (uint32_t)found;
      length = index + 1;
    }
  }
  return length;
}

// Byte-pair encoding of one word.

typedef struct {
  uint32_t rank, result;
  int32_t index;
} dojo_tokenizer_candidate;

/* Its tokens have the flags of characters, and are linked in a list that merges shorten. */
typedef struct {
  uint32_t* tokens;
  int32_t size;
  /* `next` is -1 for a token that has been absorbed. */
  int32_t *previous, *next;
  dojo_tokenizer_candidate* heap;
  size_t heap_size;
} dojo_tokenizer_word;

static int dojo_tokenizer_precedes(dojo_tokenizer_candidate one, dojo_tokenizer_candidate other) {
  return one.rank != other.rank ? one.rank < other.rank : one.index < other.index;
}

static dojo_tokenizer_candidate dojo_tokenizer_pop(dojo_tokenizer_word* word) {
  dojo_tokenizer_candidate* heap = word->heap;
  const size_t size = --word->heap_size;
  const dojo_tokenizer_candidate best = heap[0], last = heap[size];
  size_t hole = 0;
  for (size_t child = 1; child < size; child = 2 * hole + 1) {
    if (child + 1 < size && dojo_tokenizer_precedes(heap[child + 1], heap[child])) ++child;
    if (!dojo_tokenizer_precedes(heap[child], last)) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = last;
  return best;
}

/* Whether the token at `index` may be merged with the next. */
static int dojo_tokenizer_merge_at(const dojo_tokenizer_word* word, int32_t index,
                                   dojo_tokenizer_candidate* merge) {
  if (index < 0 || word->next[index] < 0 || word->next[index] == word->size) return 0;
  const uint32_t left = word->tokens[index], right = word->tokens[word->next[index]];
  const uint64_t* start = &dojo_tokenizer_model.merge_starts.at[left & dojo_tokenizer_code];
  if (start[0] == start[1]) return 0;
  dojo_tokenizer_table merges = dojo_tokenizer_model.merges;
  merges.at += start[0];
  merges.size = (size_t)(start[1] - start[0]);
  const int64_t found = dojo_tokenizer_find(&merges, right & dojo_tokenizer_code);
  if (!dojo_tokenizer_allows(found, left | right)) return 0;
  merge->rank = (uint32_t)(found >> dojo_tokenizer_code_bits);
  merge->result = (uint32_t)(found & dojo_tokenizer_code);
  merge->index = index;
  return 1;
}

static void dojo_tokenizer_consider(dojo_tokenizer_word* word, int32_t index) {
  dojo_tokenizer_candidate merge;
  if (!dojo_tokenizer_merge_at(word, index, &merge)) return;
  size_t hole = word->heap_size++;
  for (; hole > 0 && dojo_tokenizer_precedes(merge, word->heap[(hole - 1) / 2]);
       hole = (hole - 1) / 2) {
    word->heap[hole] = word->heap[(hole - 1) / 2];
  }
  word->heap[hole] = merge;
}

static void dojo_tokenizer_merge_all(dojo_tokenizer_word* word) {
  for (int32_t index = 0; index < word->size; ++index) {
    word->previous[index] = index - 1;
    word->next[index] = index + 1;
    dojo_tokenizer_consider(word, index);
  }
  while (word->heap_size) {
    const dojo_tokenizer_candidate best = dojo_tokenizer_pop(word);
    const int32_t left = best.index, right = word->next[left];
    dojo_tokenizer_candidate current;
    if (!dojo_tokenizer_merge_at(word, left, &current) || current.result != best.result) continue;
    const uint32_t flags = (word->tokens[left] | word->tokens[right]) & dojo_tokenizer_flags;
    word->tokens[left] = best.result | flags;
    word->next[left] = word->next[right];
    word->next[right] = -1;
    if (word->next[left] < word->size) word->previous[word->next[left]] = left;
    dojo_tokenizer_consider(word, word->previous[left]);
    dojo_tokenizer_consider(word, left);
  }
}

/* Whether each of the character's bytes has a token. */
static int dojo_tokenizer_fall_back(uint32_t character, dojo_tokenizer_text* tokens) {
  unsigned char bytes[4];
  const size_t before = tokens->size, count = dojo_tokenizer_to_utf8(character, bytes);
  for (size_t index = 0; index < count; ++index) {
    const int64_t id = dojo_tokenizer_find(&dojo_tokenizer_model.byte_tokens, bytes[index]);
    if (!dojo_tokenizer_allows(id, character)) {
      tokens->size = before;
      return 0;
    }
    dojo_tokenizer_push(tokens, (uint32_t)id | (character & dojo_tokenizer_flags));
  }
  return 1;
}

static void dojo_tokenizer_unmerged(const uint32_t* text, size_t size,
                                    dojo_tokenizer_text* tokens) {
  const dojo_tokenizer_bpe_tables* model = &dojo_tokenizer_model;
  uint32_t unknown = (uint32_t)model->unknown;
  for (size_t index = 0; index < size; ++index) {
    unknown |= text[index] & dojo_tokenizer_flags;
  }
  int owes_unknown = 0;
  for (size_t index = 0; index < size; ++index) {
    const int64_t id = dojo_tokenizer_find(&model->characters, text[index] & dojo_tokenizer_code);
    if (dojo_tokenizer_allows(id, text[index])) {
      if (owes_unknown) dojo_tokenizer_push(tokens, unknown);
      owes_unknown = 0;
      dojo_tokenizer_push(tokens, (uint32_t)id | (text[index] & dojo_tokenizer_flags));
    } else if (!dojo_tokenizer_fall_back(text[index], tokens) && model->unknown >= 0) {
      if (owes_unknown && !model->fuses_unknown) dojo_tokenizer_push(tokens, unknown);
      owes_unknown = 1;
    }
  }
  if (owes_unknown) dojo_tokenizer_push(tokens, unknown);
}

static void dojo_tokenizer_bpe(const uint32_t* text, size_t size, dojo_tokenizer_output* output) {
  uint32_t whole = 0;
  if (dojo_tokenizer_longest(&dojo_tokenizer_model.whole_words, text, size, &whole) == size) {
    dojo_tokenizer_emit(output, whole);
    return;
  }
  dojo_tokenizer_text tokens = {NULL, 0, 0, 0};
  dojo_tokenizer_unmerged(text, size, &tokens);
  /* A merge takes one candidate from the heap and adds at most two. */
  const size_t room = 2 * tokens.size + 1;
  int32_t* links = calloc(room, sizeof *links);
  dojo_tokenizer_candidate* heap = calloc(room, sizeof *heap);
  if (tokens.is_out_of_memory || !links || !heap) {
    output->is_out_of_memory = 1;
  } else {
    dojo_tokenizer_word word = {tokens.at, (int32_t)tokens.size, links, links + tokens.size, heap,
                                0};
    dojo_tokenizer_merge_all(&word);
    for (int32_t index = 0; index < word.size; index = word.next[index]) {
      dojo_tokenizer_emit(output, word.tokens[index]);
    }
  }
  free(heap);
  free(links);
  free(tokens.at);
}

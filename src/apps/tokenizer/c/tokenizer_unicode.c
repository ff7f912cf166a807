// NFC. Hangul syllables are not decomposed, since they would only be composed again.

static unsigned dojo_tokenizer_combining_class(uint32_t character) {
  return dojo_tokenizer_property(&dojo_tokenizer_unicode.combining_classes, character);
}

static void dojo_tokenizer_decompose(uint32_t character, dojo_tokenizer_text* result) {
  const uint32_t code = character & dojo_tokenizer_code;
  for (uint32_t index = 0;; ++index) {
    const int64_t part =
        dojo_tokenizer_find_pair(&dojo_tokenizer_unicode.decompositions, code, index);
    if (part < 0) {
      if (index == 0) dojo_tokenizer_push(result, character);
      return;
    }
    dojo_tokenizer_push(result, (uint32_t)part | (character & dojo_tokenizer_flags));
  }
}

static int dojo_tokenizer_compare(const void* one, const void* other) {
  const uint64_t a = *(const uint64_t*)one, b = *(const uint64_t*)other;
  return (a > b) - (a < b);
}

static void dojo_tokenizer_sort_marks(dojo_tokenizer_text* text) {
  for (size_t start = 0, count; start < text->size; start += count + 1) {
    uint32_t* marks = text->at + start;
    count = 0;
    while (start + count < text->size && dojo_tokenizer_combining_class(marks[count])) {
      ++count;
    }
    if (count < 2) continue;
    uint64_t* keys = calloc(count, sizeof *keys);
    if (!keys) {
      text->is_out_of_memory = 1;
      return;
    }
    /* The index keeps the sort stable. */
    for (uint64_t index = 0; index < count; ++index) {
      const uint64_t order = dojo_tokenizer_combining_class(marks[index]);
      keys[index] = order << 56 | index << 26 | marks[index];
    }
    qsort(keys, count, sizeof *keys, dojo_tokenizer_compare);
    for (size_t index = 0; index < count; ++index) {
      marks[index] = keys[index] & (dojo_tokenizer_code | dojo_tokenizer_flags);
    }
    free(keys);
  }
}

/* -1 if there is none. */
static int64_t dojo_tokenizer_composite(uint32_t starter, uint32_t next) {
  const uint32_t first = starter & dojo_tokenizer_code, second = next & dojo_tokenizer_code;
  const uint32_t initial = first - 0x1100, vowel = second - 0x1161;
  if (initial < 19 && vowel < 21) return 0xAC00 + (initial * 21 + vowel) * 28;
  const uint32_t syllable = first - 0xAC00, ending = second - 0x11A8;
  if (syllable < 11172 && syllable % 28 == 0 && ending < 27) return first + ending + 1;
  return dojo_tokenizer_find_pair(&dojo_tokenizer_unicode.compositions, first, second);
}

static void dojo_tokenizer_compose(dojo_tokenizer_text* text) {
  uint32_t* starter = NULL;
  unsigned last_class = 0;
  size_t size = 0;
  for (size_t index = 0; index < text->size; ++index) {
    const uint32_t character = text->at[index];
    const unsigned own_class = dojo_tokenizer_combining_class(character);
    if (starter && (last_class == 0 || last_class < own_class)) {
      const int64_t composite = dojo_tokenizer_composite(*starter, character);
      if (composite >= 0) {
        *starter = (uint32_t)composite | ((*starter | character) & dojo_tokenizer_flags);
        continue;
      }
    }
    if (own_class == 0) starter = &text->at[size];
    last_class = own_class;
    text->at[size++] = character;
  }
  text->size = size;
}

static void dojo_tokenizer_nfc(const uint32_t* text, size_t size, dojo_tokenizer_text* result) {
  for (size_t index = 0; index < size; ++index) {
    dojo_tokenizer_decompose(text[index], result);
  }
  dojo_tokenizer_sort_marks(result);
  if (result->size) result->at[0] |= text[0] & dojo_tokenizer_first;
  dojo_tokenizer_compose(result);
}

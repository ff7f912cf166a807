// Text that grows, the ids that come out, and UTF-8.

typedef struct {
  uint32_t* at;
  size_t size, capacity;
  int is_out_of_memory;
} dojo_tokenizer_text;

typedef struct {
  int32_t* ids;
  int64_t count, capacity;
  int is_out_of_memory;
} dojo_tokenizer_output;

static void dojo_tokenizer_push(dojo_tokenizer_text* text, uint32_t character) {
  if (text->is_out_of_memory) return;
  if (text->size == text->capacity) {
    /* Places in a text must fit in an int32_t, and beside a character in a key to sort by. */
    const size_t capacity = text->capacity ? 2 * text->capacity : 32;
    uint32_t* larger = capacity < 1U << 30 ? realloc(text->at, capacity * sizeof *larger) : NULL;
    if (!larger) {
      text->is_out_of_memory = 1;
      return;
    }
    text->at = larger;
    text->capacity = capacity;
  }
  text->at[text->size++] = character;
}

static void dojo_tokenizer_emit(dojo_tokenizer_output* output, uint32_t token) {
  if (output->count < output->capacity) {
    output->ids[output->count] = (int32_t)(token & dojo_tokenizer_code);
  }
  ++output->count;
}

/* The length of the first character, or 0 if it is invalid. */
static size_t dojo_tokenizer_from_utf8(const unsigned char* bytes, size_t size, uint32_t* code) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  *code = bytes[0];
  if (*code < 0x80) return 1;
  const size_t length = *code < 0xE0 ? 2 : *code < 0xF0 ? 3 : 4;
  if (*code < 0xC0 || *code >= 0xF8 || length > size) return 0;
  *code &= 0x7FU >> length;
  for (size_t index = 1; index < length; ++index) {
    if ((bytes[index] & 0xC0) != 0x80) return 0;
    *code = *code << 6 | (bytes[index] & 0x3FU);
  }
  const int is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
  return *code < least[length] || *code > 0x10FFFF || is_surrogate ? 0 : length;
}

static size_t dojo_tokenizer_to_utf8(uint32_t character, unsigned char bytes[4]) {
  static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
  uint32_t code = character & dojo_tokenizer_code;
  const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t index = length - 1; index > 0; --index) {
    bytes[index] = (unsigned char)(0x80 | (code & 0x3F));
    code >>= 6;
  }
  bytes[0] = (unsigned char)(lead[length] | code);
  return length;
}

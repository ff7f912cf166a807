// The text of a conversation so far, for a standalone library.

typedef struct {
  /* It ends in a zero. */
  char *bytes;
  /* For each byte, whether it came from a message, and so can be no part of a special token. */
  unsigned char *is_plain;
  size_t length;
  size_t room;
} dojo_transcript;

/* Returns whether there was the memory. */
static int dojo_transcript_add(dojo_transcript *text, const char *bytes, size_t count, int is_plain) {
  if (text->length + count >= text->room) {
    const size_t room = 2 * (text->length + count) + 1;
    char *const more_bytes = (char *)realloc(text->bytes, room);
    if (more_bytes) text->bytes = more_bytes;
    unsigned char *const more_flags = (unsigned char *)realloc(text->is_plain, room);
    if (more_flags) text->is_plain = more_flags;
    if (!more_bytes || !more_flags) return 0;
    text->room = room;
  }
  memcpy(text->bytes + text->length, bytes, count);
  memset(text->is_plain + text->length, is_plain, count);
  text->bytes[text->length += count] = 0;
  return 1;
}

static int dojo_transcript_add_fixed(dojo_transcript *text, const char *fixed) {
  return dojo_transcript_add(text, fixed, strlen(fixed), 0);
}

static int dojo_is_blank(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static int dojo_transcript_add_message(dojo_transcript *text, const char *message, int trims) {
  size_t count = strlen(message);
  while (trims && count > 0 && dojo_is_blank(message[count - 1])) --count;
  for (; trims && count > 0 && dojo_is_blank(*message); --count) ++message;
  return dojo_transcript_add(text, message, count, 1);
}

/* The start of a character that a later token may finish. */
typedef struct {
  unsigned char bytes[4];
  size_t length;
} dojo_partial;

static size_t dojo_utf8_length(unsigned char first) {
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  return first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

static int dojo_utf8_continues(const dojo_partial *partial, unsigned char byte) {
  const unsigned char first = partial->length == 1 ? partial->bytes[0] : 0;
  const unsigned char least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  const unsigned char most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  return byte >= least && byte <= most;
}

/* Adds a byte of the model's. What can be no character of a C string becomes U+FFFD. */
static int dojo_transcript_add_byte(dojo_transcript *text, dojo_partial *partial, unsigned char byte) {
  static const char replacement[] = "\357\277\275";
  if (partial->length > 0 && !dojo_utf8_continues(partial, byte)) {
    partial->length = 0;
    if (!dojo_transcript_add(text, replacement, 3, 1)) return 0;
  }
  if (partial->length == 0 && (byte == 0 || dojo_utf8_length(byte) == 0)) {
    return dojo_transcript_add(text, replacement, 3, 1);
  }
  partial->bytes[partial->length++] = byte;
  const size_t length = partial->length;
  if (length < dojo_utf8_length(partial->bytes[0])) return 1;
  partial->length = 0;
  return dojo_transcript_add(text, (const char *)partial->bytes, length, 1);
}

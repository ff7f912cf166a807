// The chat functions of a standalone library. The tables before this say what the model needs.

struct @NAME@_chat {
  const @NAME@_model *model;
  void *cache[2 * DOJO_LAYERS];
  /* The cache holds the first `cached` of the `count` tokens. */
  int32_t tokens[DOJO_CONTEXT + 1];
  int32_t prompt[DOJO_CONTEXT];
  int64_t count;
  int64_t cached;
  float logits[DOJO_VOCABULARY];
  dojo_sampler sampler;
  dojo_transcript text;
  dojo_partial partial;
  /* The transcript has a turn; it is of a text with no template; a reply is going on. */
  int has_turn;
  int is_raw;
  int is_replying;
};

const char *@NAME@_chat_error_string(int code) {
  switch (code) {
    case @MACRO@_CHAT_ERROR_UTF8: return "the text is not valid UTF-8";
    case @MACRO@_CHAT_ERROR_CONTEXT: return "the model's context is full";
    case @MACRO@_CHAT_ERROR_TEMPLATE: return "the library has no chat template for such a message";
    case @MACRO@_CHAT_ERROR_PROMPT: return "the prompt is empty";
    case @MACRO@_CHAT_ERROR_LOGITS: return "the model's logits are not finite";
    default: return @NAME@_error_string(code);
  }
}

static int dojo_chat_begin(@NAME@_chat *chat, const char *system) {
  if (!system) return dojo_transcript_add_fixed(&chat->text, dojo_opening);
  return dojo_transcript_add_fixed(&chat->text, dojo_before_system) &&
         dojo_transcript_add_message(&chat->text, system, DOJO_TRIMS) &&
         dojo_transcript_add_fixed(&chat->text, dojo_after_system);
}

int @NAME@_chat_open(const @NAME@_model *model, const char *system, @NAME@_chat **opened) {
  *opened = NULL;
  if (system && !DOJO_TAKES_SYSTEM) return @MACRO@_CHAT_ERROR_TEMPLATE;
  @NAME@_chat *const chat = (@NAME@_chat *)calloc(1, sizeof *chat);
  if (!chat) return @MACRO@_ERROR_OUT_OF_MEMORY;
  chat->model = model;
  int has_memory = dojo_chat_begin(chat, system);
  for (int array = 0; array < 2 * DOJO_LAYERS; ++array) {
    chat->cache[array] = calloc(1, array < DOJO_LAYERS ? DOJO_KEY_BYTES : DOJO_VALUE_BYTES);
    has_memory = has_memory && chat->cache[array];
  }
  if (!has_memory) {
    @NAME@_chat_close(chat);
    return @MACRO@_ERROR_OUT_OF_MEMORY;
  }
  *opened = chat;
  return 0;
}

void @NAME@_chat_close(@NAME@_chat *chat) {
  if (!chat) return;
  for (int array = 0; array < 2 * DOJO_LAYERS; ++array) free(chat->cache[array]);
  free(chat->text.bytes);
  free(chat->text.is_plain);
  free(chat);
}

void @NAME@_chat_sample(@NAME@_chat *chat, float temperature, float top_p, uint64_t seed) {
  const dojo_sampler sampler = {temperature, top_p, seed};
  chat->sampler = sampler;
}

/* Makes a text the prompt, between the first `before` and the last `after` of the tokens that
   surround a text. The cache keeps what it has of that. */
static int dojo_chat_read(@NAME@_chat *chat, const char *text, const unsigned char *is_plain,
                          int64_t before, int64_t after) {
  const int64_t room = DOJO_CONTEXT - before - after;
  if (room < 0) return @MACRO@_CHAT_ERROR_CONTEXT;
  const int64_t own = dojo_tokenizer_encode(text, strlen(text), is_plain, chat->prompt + before, room);
  if (own < 0) return own == -1 ? (int)@MACRO@_CHAT_ERROR_UTF8 : (int)@MACRO@_ERROR_OUT_OF_MEMORY;
  if (own > room) return @MACRO@_CHAT_ERROR_CONTEXT;
  const int64_t count = before + own + after;
  if (count == 0) return @MACRO@_CHAT_ERROR_PROMPT;
  memcpy(chat->prompt, dojo_tokens_before, (size_t)before * sizeof(int32_t));
  memcpy(chat->prompt + before + own, dojo_tokens_after, (size_t)after * sizeof(int32_t));
  int64_t shared = 0;
  while (shared < chat->cached && shared < count - 1 && chat->tokens[shared] == chat->prompt[shared]) {
    ++shared;
  }
  memcpy(chat->tokens, chat->prompt, (size_t)count * sizeof(int32_t));
  chat->count = count;
  chat->cached = shared;
  chat->partial.length = 0;
  chat->is_replying = 1;
  return 0;
}

int @NAME@_chat_say(@NAME@_chat *chat, const char *message) {
  if (!DOJO_HAS_TEMPLATE) return @MACRO@_CHAT_ERROR_TEMPLATE;
  dojo_transcript *const text = &chat->text;
  if (chat->is_raw) {
    text->length = 0;
    if (!dojo_chat_begin(chat, NULL)) return @MACRO@_ERROR_OUT_OF_MEMORY;
    chat->has_turn = chat->is_raw = chat->is_replying = 0;
  }
  const size_t length = text->length;
  const int has_memory = dojo_transcript_add_fixed(text, chat->has_turn ? dojo_after_reply : "") &&
                         dojo_transcript_add_message(text, message, DOJO_TRIMS) &&
                         dojo_transcript_add_fixed(text, dojo_before_reply);
  const int code = has_memory ? dojo_chat_read(chat, text->bytes, text->is_plain, 0, 0)
                              : (int)@MACRO@_ERROR_OUT_OF_MEMORY;
  if (code != 0) text->bytes[text->length = length] = 0;
  if (code == 0) chat->has_turn = 1;
  return code;
}

int @NAME@_chat_continue(@NAME@_chat *chat, const char *text) {
  const int code = dojo_chat_read(chat, text, NULL, DOJO_TOKENS_BEFORE, DOJO_TOKENS_AFTER);
  if (code == 0) chat->is_raw = 1;
  return code;
}

/* Passes the tokens that the cache lacks through the model, and leaves the last one's logits. */
static int dojo_chat_catch_up(@NAME@_chat *chat) {
  int64_t tokens[DOJO_CHUNK], positions[DOJO_CHUNK], slots[DOJO_CHUNK] = {0};
  while (chat->cached < chat->count) {
    int64_t rows = 0;
    for (; rows < DOJO_CHUNK && chat->cached + rows < chat->count; ++rows) {
      positions[rows] = chat->cached + rows;
      tokens[rows] = chat->tokens[positions[rows]];
    }
    const int64_t last = rows - 1;
    const int64_t wanted = chat->cached + rows == chat->count;
    const int code = @NAME@_run(chat->model, DOJO_CACHE(chat->cache), tokens, slots, positions, &last,
                                chat->logits, 1, DOJO_PAGES, rows, wanted);
    if (code != 0) return code;
    chat->cached += rows;
  }
  return 0;
}

static int dojo_chat_is_end(int32_t token) {
  for (const int32_t *end = dojo_end_tokens; *end >= 0; ++end) {
    if (*end == token) return 1;
  }
  return 0;
}

int @NAME@_chat_next(@NAME@_chat *chat, const char **text) {
  *text = NULL;
  if (!chat->is_replying) return 0;
  if (chat->count > DOJO_CONTEXT) return @MACRO@_CHAT_ERROR_CONTEXT;
  const int code = dojo_chat_catch_up(chat);
  if (code != 0) return code;
  const int32_t token = dojo_sampler_choose(&chat->sampler, chat->logits, DOJO_VOCABULARY);
  chat->is_replying = token >= 0 && !dojo_chat_is_end(token);
  if (!chat->is_replying) return token < 0 ? @MACRO@_CHAT_ERROR_LOGITS : 0;
  chat->tokens[chat->count++] = token;

  size_t count = 0;
  const char *const bytes = dojo_tokenizer_bytes(token, &count);
  const size_t start = chat->text.length;
  for (size_t at = 0; bytes && !dojo_tokenizer_is_special(token) && at < count; ++at) {
    if (!dojo_transcript_add_byte(&chat->text, &chat->partial, (unsigned char)bytes[at])) {
      return @MACRO@_ERROR_OUT_OF_MEMORY;
    }
  }
  *text = chat->text.bytes + start;
  return 0;
}

// Takes text through the steps, each of which hands its words to the next.

static void dojo_tokenizer_run(const dojo_tokenizer_step* step, const uint32_t* text, size_t size,
                               dojo_tokenizer_output* output);

static int dojo_tokenizer_starts_with(const uint32_t* text, size_t size,
                                      const dojo_tokenizer_table* start) {
  if (start->size == 0 || start->size > size) return 0;
  for (size_t index = 0; index < start->size; ++index) {
    if ((text[index] & dojo_tokenizer_code) != start->at[index]) return 0;
  }
  return 1;
}

static void dojo_tokenizer_push_content(const dojo_tokenizer_step* step, uint32_t source,
                                        dojo_tokenizer_text* result) {
  for (size_t index = 0; index < step->content.size; ++index) {
    dojo_tokenizer_push(result,
                        (uint32_t)step->content.at[index] | (source & dojo_tokenizer_flags));
  }
}

static void dojo_tokenizer_replace(const dojo_tokenizer_step* step, const uint32_t* text,
                                   size_t size, dojo_tokenizer_text* result) {
  for (size_t position = 0; position < size;) {
    if (!dojo_tokenizer_starts_with(text + position, size - position, &step->pattern)) {
      dojo_tokenizer_push(result, text[position++]);
      continue;
    }
    uint32_t source = 0;
    for (size_t count = 0; count < step->pattern.size; ++count) {
      source = (source & dojo_tokenizer_plain) | text[position++];
    }
    dojo_tokenizer_push_content(step, source, result);
  }
}

static void dojo_tokenizer_prepend(const dojo_tokenizer_step* step, const uint32_t* text,
                                   size_t size, dojo_tokenizer_text* result) {
  const int wants_it =
      step->kind == dojo_tokenizer_step_prepend || (text[0] & dojo_tokenizer_first);
  if (wants_it && !dojo_tokenizer_starts_with(text, size, &step->pattern)) {
    dojo_tokenizer_push_content(step, text[0], result);
  }
  for (size_t index = 0; index < size; ++index) {
    dojo_tokenizer_push(result, text[index]);
  }
}

static void dojo_tokenizer_to_bytes(const uint32_t* text, size_t size,
                                    dojo_tokenizer_text* result) {
  for (size_t position = 0; position < size; ++position) {
    unsigned char bytes[4];
    const size_t count = dojo_tokenizer_to_utf8(text[position], bytes);
    for (size_t index = 0; index < count; ++index) {
      const uint32_t code = (uint32_t)dojo_tokenizer_unicode.byte_characters.at[bytes[index]];
      dojo_tokenizer_push(result, code | (text[position] & dojo_tokenizer_flags));
    }
  }
}

/* The length of the match at the start. State 0 is dead, and class 0 is the end of the text. */
static size_t dojo_tokenizer_match(const dojo_tokenizer_step* step, const uint32_t* text,
                                   size_t size) {
  size_t length = 0;
  for (size_t index = 0, state = 1; state != 0; ++index) {
    const unsigned column = index < size ? dojo_tokenizer_property(&step->classes, text[index]) : 0;
    const size_t transition = (size_t)step->transitions.at[state * step->class_count + column];
    if (transition % 2) length = index;
    state = transition / 2;
  }
  return length;
}

static void dojo_tokenizer_split(const dojo_tokenizer_step* step, const uint32_t* text, size_t size,
                                 dojo_tokenizer_output* output) {
  size_t start = 0;
  int was_match = 0;
  for (size_t position = 0; position < size;) {
    const size_t length = dojo_tokenizer_match(step, text + position, size - position);
    const int is_match = length > 0;
    if ((was_match || is_match) && !step->joins[was_match][is_match]) {
      if (step->keeps[was_match])
        dojo_tokenizer_run(step + 1, text + start, position - start, output);
      start = position;
    }
    was_match = is_match;
    position += is_match ? length : 1;
  }
  if (step->keeps[was_match]) dojo_tokenizer_run(step + 1, text + start, size - start, output);
}

static int dojo_tokenizer_is_space(uint32_t character) {
  return dojo_tokenizer_property(&dojo_tokenizer_unicode.whitespace, character) != 0;
}

static int dojo_tokenizer_touches_a_word(const uint32_t* text, size_t size, size_t start,
                                         size_t end) {
  const dojo_tokenizer_table* words = &dojo_tokenizer_unicode.word_characters;
  if (start > 0 && dojo_tokenizer_property(words, text[start - 1])) return 1;
  return end < size && dojo_tokenizer_property(words, text[end]);
}

static void dojo_tokenizer_find_added(const dojo_tokenizer_step* step, const uint32_t* text,
                                      size_t size, dojo_tokenizer_output* output) {
  size_t taken = 0, stripped_to = 0;
  for (size_t position = 0; position < size;) {
    uint32_t token = 0;
    size_t start = position;
    size_t end = start + dojo_tokenizer_longest(&step->trie, text + start, size - start, &token);
    position = end > start ? end : start + 1;
    if (end == start) continue;
    if ((token & dojo_tokenizer_single_word) &&
        dojo_tokenizer_touches_a_word(text, size, start, end)) {
      continue;
    }
    if (token & dojo_tokenizer_strips_left) {
      if (start < taken) start = taken;
      while (start > taken && dojo_tokenizer_is_space(text[start - 1])) {
        --start;
      }
    }
    if (token & dojo_tokenizer_strips_right) {
      if (end < stripped_to) end = stripped_to;
      while (end < size && dojo_tokenizer_is_space(text[end])) {
        ++end;
      }
      stripped_to = end;
    }
    if (taken < start) dojo_tokenizer_run(step + 1, text + taken, start - taken, output);
    if (start < end) dojo_tokenizer_emit(output, token);
    taken = end;
  }
  dojo_tokenizer_run(step + 1, text + taken, size - taken, output);
}

/* Runs a step on text that was made for it, and frees that. */
static void dojo_tokenizer_hand_over(const dojo_tokenizer_step* step, dojo_tokenizer_text* text,
                                     dojo_tokenizer_output* output) {
  output->is_out_of_memory |= text->is_out_of_memory;
  dojo_tokenizer_run(step, text->at, text->size, output);
  free(text->at);
}

static void dojo_tokenizer_run(const dojo_tokenizer_step* step, const uint32_t* text, size_t size,
                               dojo_tokenizer_output* output) {
  if (size == 0 || output->is_out_of_memory) return;
  dojo_tokenizer_text result = {NULL, 0, 0, 0};
  switch (step->kind) {
    case dojo_tokenizer_step_added_tokens:
      dojo_tokenizer_find_added(step, text, size, output);
      return;
    case dojo_tokenizer_step_split: dojo_tokenizer_split(step, text, size, output); return;
    case dojo_tokenizer_step_bpe: dojo_tokenizer_bpe(text, size, output); return;
    case dojo_tokenizer_step_nfc: dojo_tokenizer_nfc(text, size, &result); break;
    case dojo_tokenizer_step_replace: dojo_tokenizer_replace(step, text, size, &result); break;
    case dojo_tokenizer_step_prepend:
    case dojo_tokenizer_step_prepend_to_first:
      dojo_tokenizer_prepend(step, text, size, &result);
      break;
    case dojo_tokenizer_step_to_bytes: dojo_tokenizer_to_bytes(text, size, &result); break;
  }
  dojo_tokenizer_hand_over(step + 1, &result, output);
}

static int64_t dojo_tokenizer_encode(const char* text, size_t bytes, const unsigned char* is_plain,
                                     int32_t* ids, int64_t capacity) {
  dojo_tokenizer_text characters = {NULL, 0, 0, 0};
  for (size_t offset = 0, length; offset < bytes; offset += length) {
    uint32_t character;
    length =
        dojo_tokenizer_from_utf8((const unsigned char*)text + offset, bytes - offset, &character);
    if (length == 0) {
      free(characters.at);
      return -1;
    }
    if (offset == 0) character |= dojo_tokenizer_first;
    for (size_t index = 0; is_plain && index < length; ++index) {
      if (is_plain[offset + index]) character |= dojo_tokenizer_plain;
    }
    dojo_tokenizer_push(&characters, character);
  }
  dojo_tokenizer_output output = {ids, 0, capacity, 0};
  dojo_tokenizer_hand_over(dojo_tokenizer_steps, &characters, &output);
  return output.is_out_of_memory ? -2 : output.count;
}

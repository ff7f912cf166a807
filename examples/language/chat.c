/* Chats with a language model, with nothing but the library that this wrote:
 *
 *     dojo build MODEL --name assistant -o out
 */
#include <stdio.h>
#include <string.h>

#include "assistant.h"

#ifndef MOST_TOKENS
#define MOST_TOKENS 512
#endif

static int reply(assistant_chat *chat, const char *message) {
  int code = assistant_chat_say(chat, message);
  for (int count = 0; code == 0 && count < MOST_TOKENS; ++count) {
    const char *text = NULL;
    code = assistant_chat_next(chat, &text);
    if (text == NULL) break;
    fputs(text, stdout);
    fflush(stdout);
  }
  putchar('\n');
  return code;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s assistant.weights\n", argv[0]);
    return 2;
  }
  assistant_model *model = NULL;
  assistant_chat *chat = NULL;
  int code = assistant_load(argv[1], &model);
  if (code == 0) code = assistant_chat_open(model, NULL, &chat);

  static char line[1 << 16];
  while (code == 0 && fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\r\n")] = 0;
    if (line[0] != 0) code = reply(chat, line);
  }
  if (code != 0) fprintf(stderr, "error: %s\n", assistant_chat_error_string(code));
  assistant_chat_close(chat);
  assistant_free(model);
  return code != 0;
}

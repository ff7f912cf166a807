// What a language model's header declares beside the model's own functions.

#ifndef @MACRO@_CHAT_H
#define @MACRO@_CHAT_H
#ifdef __cplusplus
extern "C" {
#endif

/* One conversation, with its cache. A model may serve many, and each is for one thread at a time. */
typedef struct @NAME@_chat @NAME@_chat;

/* The functions below return 0, one of these, or one of the model's codes. */
enum {
  @MACRO@_CHAT_ERROR_UTF8 = -1,
  @MACRO@_CHAT_ERROR_CONTEXT = -2,
  @MACRO@_CHAT_ERROR_TEMPLATE = -3,
  @MACRO@_CHAT_ERROR_PROMPT = -4,
  @MACRO@_CHAT_ERROR_LOGITS = -5
};
const char *@NAME@_chat_error_string(int code);

/* `system` is a system message, or NULL for the model's own. */
int @NAME@_chat_open(const @NAME@_model *model, const char *system, @NAME@_chat **chat);
void @NAME@_chat_close(@NAME@_chat *chat);

/* At first the temperature is 0, which takes the likeliest token. */
void @NAME@_chat_sample(@NAME@_chat *chat, float temperature, float top_p, uint64_t seed);

/* Adds the user's turn. Special tokens in it stay text. After an error it has added nothing. */
int @NAME@_chat_say(@NAME@_chat *chat, const char *message);
/* Forgets the conversation, and continues this text with no template. */
int @NAME@_chat_continue(@NAME@_chat *chat, const char *text);

/* Generates one token. *text is then UTF-8, perhaps empty, that lasts until the next call; or NULL
   if the reply has ended. */
int @NAME@_chat_next(@NAME@_chat *chat, const char **text);

#ifdef __cplusplus
}
#endif
#endif

// Classes of characters and changes of case, as Python's `str` has them.
#pragma once

#include "apps/chat/jinja/values/text.h"

namespace dojo::chat::jinja {

bool is_space(char32_t code);
bool is_line_break(char32_t code);
bool is_printable(char32_t code);
bool is_alphabetic(char32_t code);
bool is_alphanumeric(char32_t code);
bool is_decimal(char32_t code);
/// Fails for the likes of ² and ½, which the library does not tell apart.
bool is_digit(char32_t code);

/// Whether there is a letter of that case, and none of another.
bool is_lower_case(TextView text);
bool is_upper_case(TextView text);

Text lower_cased(TextView text);
Text upper_cased(TextView text);
Text capitalised(TextView text);
Text title_cased(TextView text);

}  // namespace dojo::chat::jinja

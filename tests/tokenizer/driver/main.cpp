// Does one job with a tokenizer, for each input of a JSON list, and prints the list of answers.
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "apps/tokenizer/c_source.h"
#include "apps/tokenizer/tokenizer.h"
#include "support/error.h"
#include "support/files.h"
#include "support/json.h"

namespace dojo::tokenizer {
namespace {

std::string streamed(const Tokenizer& tokenizer, const std::vector<Token>& ids) {
  StreamDecoder decoder(tokenizer, {});
  std::string text;
  for (const Token id : ids) {
    text += decoder.add(id);
  }
  return text + decoder.finish();
}

Json answer(const Tokenizer& tokenizer, const std::string& job, const Json& input) {
  if (job == "encode") return tokenizer.encode(input.get<std::string>());
  if (job == "c_source") return c_source(tokenizer);
  if (job == "post_process") return tokenizer.with_special_tokens(input);
  if (job == "encode_pieces") {
    std::vector<Piece> pieces;
    for (const Json& piece : input) {
      pieces.push_back({piece[0], piece[1]});
    }
    return tokenizer.encode(pieces);
  }
  if (job == "decode") {
    const std::vector<Token> ids = input;
    return {tokenizer.decode(ids), tokenizer.decode(ids, true), streamed(tokenizer, ids)};
  }
  if (job == "describe") {
    const std::string bytes = tokenizer.bytes_of(input);
    return {std::vector<unsigned char>(bytes.begin(), bytes.end()), tokenizer.is_special(input)};
  }
  fail("there is no job '{}'", job);
}

}  // namespace
}  // namespace dojo::tokenizer

int main(int argc, char** argv) {
  using namespace dojo;
  try {
    if (argc != 3) fail("usage: tokenizer_driver TOKENIZER.json JOB < INPUTS.json");
    const auto tokenizer = tokenizer::Tokenizer::from_json(read_file(argv[1]), argv[1]);
    Json answers = Json::array();
    for (const Json& input : Json::parse(read_file("/dev/stdin"))) {
      answers.push_back(tokenizer::answer(tokenizer, argv[2], input));
    }
    std::cout << answers.dump();
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

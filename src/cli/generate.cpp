#include <unistd.h>

#include <csignal>
#include <iostream>

#include "apps/language/generator.h"
#include "apps/language/prompt_lines.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/language.h"
#include "cli/play/line_editor.h"
#include "cli/report.h"
#include "support/files.h"
#include "support/stopwatch.h"

namespace dojo::cli {
namespace {

using language::Ending;
using language::Generator;
using language::Output;
using language::Token;

volatile std::sig_atomic_t was_interrupted = 0;

/// On a terminal, the model must not be able to move the cursor or set the title.
void show_text(std::string text) {
  static const bool kIsTerminal = ::isatty(STDOUT_FILENO) != 0;
  const auto is_control = [](unsigned char byte) {
    return byte < ' ' && byte != '\n' && byte != '\t';
  };
  if (kIsTerminal) std::erase_if(text, is_control);
  std::fwrite(text.data(), 1, text.size(), stdout);
  if (std::fflush(stdout) != 0) fail("cannot write to standard output");
}

/// Ends the name of the file that an interrupted run leaves.
constexpr const char* kPartial = ".partial";

bool has_ended(const Output& output) { return output.ending.has_value(); }

/// While it lives, Ctrl-C only sets a flag.
class InterruptCatcher {
 public:
  InterruptCatcher() {
    was_interrupted = 0;
    before_ = std::signal(SIGINT, [](int) { was_interrupted = 1; });
  }
  InterruptCatcher(const InterruptCatcher&) = delete;
  InterruptCatcher& operator=(const InterruptCatcher&) = delete;
  ~InterruptCatcher() { std::signal(SIGINT, before_); }

 private:
  void (*before_)(int);
};

void join_output(Output& whole, const Output& more) {
  whole.text += more.text;
  whole.tokens.insert(whole.tokens.end(), more.tokens.begin(), more.tokens.end());
  whole.ending = more.ending;
  whole.cached_tokens = more.cached_tokens;
}

/// Everything that can be wrong with the input is found before the model is compiled.
class Generation {
 public:
  Generation(const Invocation& invocation, const GenerateFlags& flags)
      : invocation_(invocation),
        flags_(flags),
        usual_(usual_request()),
        checkpoint_(open_checkpoint(invocation)),
        blueprint_(blueprint_for(checkpoint_, invocation)),
        prompter_(checkpoint_),
        is_raw_(flags.is_raw || (!prompter_.has_template() && !flags.system)) {
    language::require_decoder(blueprint_);
  }

  void answer(const std::string& text) {
    const std::vector<Token> prompt = prompt_for(text);
    Generator& generator = compiled();
    const Stopwatch stopwatch;
    const Generator::Id id = generator.start(request_for(prompt, 0));
    Output whole;
    double first_seconds = 0;
    while (!whole.ending) {
      const Output more = generator.advance(id);
      if (whole.tokens.empty()) first_seconds = stopwatch.seconds();
      if (!invocation_.json) show_text(more.text);
      join_output(whole, more);
    }
    if (invocation_.json)
      return print_generation_json({whole, prompt.size(), first_seconds, stopwatch.seconds()});
    finish_reply(whole);
  }

  void answer_file() {
    const std::vector<language::PromptLine> lines = language::read_prompt_lines(flags_.prompts);
    std::vector<std::vector<Token>> prompts;
    prompts.reserve(lines.size());
    for (const language::PromptLine& line : lines) {
      prompts.push_back(prompt_for(line));
    }
    const std::vector<Output> outputs = answer_all(prompts);
    std::string text;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (outputs[at].ending) text += language::with_output(lines[at], outputs[at]);
    }
    if (!std::ranges::all_of(outputs, has_ended)) {
      write_file(flags_.output + kPartial, text);
      fail("interrupted; the {} answers so far are in {}{}",
           std::ranges::count_if(outputs, has_ended), flags_.output, kPartial);
    }
    write_file(flags_.output, text);
    if (invocation_.json) return print_generated_file_json(flags_.output, outputs);
    fmt::print("{}\n", flags_.output);
  }

  void converse() {
    Json messages = opening();
    compiled();
    const bool is_terminal = ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0;
    std::optional<LineEditor> editor;
    if (is_terminal) {
      fmt::print(stderr, "Ctrl-C ends a reply, and Ctrl-D the chat.\n");
      editor.emplace("> ", stdout, [](const Words&) { return Words{}; }, /*history_file=*/"");
    }
    while (const std::optional<std::string> line = editor ? editor->read_line() : piped_line()) {
      if (line->empty()) continue;
      try {
        take_turn(messages, *line);
      } catch (const Error& error) {
        if (!is_terminal) throw;
        fmt::print(stderr, "dojo: error: {}\n", error.what());
      }
    }
  }

 private:
  language::Request usual_request() const {
    language::Request request{{}, flags_.most_tokens, flags_.sampling, flags_.stops};
    request.sampling.seed = invocation_.options.seed;
    // These refuse bad settings.
    const sampling::Sampler sampler(request.sampling);
    const sampling::StopStrings stops(request.stops);
    if (!flags_.schema_file.empty())
      request.schema = sampling::Schema::parse(read_file(flags_.schema_file), flags_.schema_file);
    return request;
  }

  /// Equal prompts should not get equal samples.
  language::Request request_for(const std::vector<Token>& prompt, std::size_t number) const {
    language::Request request = usual_;
    request.prompt = prompt;
    request.sampling.seed += number;
    return request;
  }

  Generator& compiled() {
    if (!generator_) generator_.emplace(network_.emplace(compile_and_tell(blueprint_)), prompter_);
    return *generator_;
  }

  Json opening() const {
    return flags_.system ? Json::array({language::message("system", *flags_.system)})
                         : Json::array();
  }

  /// A conversation's own system message prevails.
  Json with_system(Json messages) const {
    const bool has_first = messages.is_array() && !messages.empty() && messages[0].is_object();
    if (flags_.system && has_first && messages[0]["role"] != "system")
      messages.insert(messages.begin(), opening().front());
    return messages;
  }

  /// Drops the oldest turns until the prompt leaves some room for a reply.
  std::vector<Token> prompt_within_context(Json& messages) const {
    const std::int64_t room =
        blueprint_.context - std::min(flags_.most_tokens, blueprint_.context / 4);
    const auto first = std::ssize(opening());
    std::vector<Token> prompt = prompter_.of_messages(messages);
    while (std::ssize(prompt) > room && std::ssize(messages) > first + 2) {
      fmt::print(stderr, "the context is full, so the oldest turn is forgotten\n");
      messages.erase(messages.begin() + first, messages.begin() + first + 2);
      prompt = prompter_.of_messages(messages);
    }
    return prompt;
  }

  std::vector<Token> fitting(std::vector<Token> prompt) const {
    language::require_prompt(prompt, blueprint_);
    return prompt;
  }

  std::vector<Token> prompt_for(const std::string& text) const {
    if (is_raw_) return fitting(prompter_.of_text(text));
    Json messages = opening();
    messages.push_back(language::message("user", text));
    return fitting(prompter_.of_messages(messages));
  }

  std::vector<Token> prompt_for(const language::PromptLine& line) const {
    try {
      if (line.fields.contains("prompt"))
        return prompt_for(line.fields.at("prompt").get<std::string>());
      return fitting(prompter_.of_messages(with_system(line.fields.at("messages"))));
    } catch (const Error& error) {
      fail("{}:{}: error: {}", flags_.prompts, line.number, error.what());
    }
  }

  /// While one sequence is waited for, enough others are under way to keep every slot busy.
  std::vector<Output> answer_all(const std::vector<std::vector<Token>>& prompts) {
    constexpr std::size_t kAhead = 32 * language::kUsualSlots;
    constexpr double kSecondsBetweenReports = 10;
    Generator& generator = compiled();
    std::vector<Generator::Id> ids;
    std::vector<Output> outputs(prompts.size());
    Stopwatch since_report;
    const InterruptCatcher catcher;
    for (std::size_t at = 0; at < prompts.size() && was_interrupted == 0; ++at) {
      while (ids.size() < std::min(prompts.size(), at + kAhead)) {
        ids.push_back(generator.start(request_for(prompts[ids.size()], ids.size())));
      }
      while (!outputs[at].ending && was_interrupted == 0) {
        join_output(outputs[at], generator.advance(ids[at]));
      }
      if (since_report.seconds() < kSecondsBetweenReports) continue;
      fmt::print(stderr, "{} of {} prompts\n", at + 1, prompts.size());
      since_report = {};
    }
    return outputs;
  }

  static std::optional<std::string> piped_line() {
    std::string line;
    if (!std::getline(std::cin, line)) return std::nullopt;
    if (line.ends_with('\r')) line.pop_back();
    return line;
  }

  /// With no template, each line is continued by itself.
  void take_turn(Json& messages, const std::string& line) {
    Json longer = messages;
    longer.push_back(language::message("user", line));
    const std::vector<Token> prompt = is_raw_ ? prompt_for(line) : prompt_within_context(longer);
    const Generator::Id id = compiled().start(request_for(prompt, messages.size()));
    const InterruptCatcher catcher;
    Output whole;
    while (!whole.ending && was_interrupted == 0) {
      const Output more = compiled().advance(id);
      show_text(more.text);
      join_output(whole, more);
    }
    compiled().cancel(id);
    finish_reply(whole);
    longer.push_back(language::message("assistant", whole.text));
    messages = std::move(longer);
  }

  void finish_reply(const Output& whole) const {
    show_text("\n");
    if (whole.ending == Ending::Length)
      fmt::print(stderr, "stopped after {} tokens; --max-tokens allows more\n",
                 whole.tokens.size());
    if (whole.ending == Ending::Context)
      fmt::print(stderr, "stopped at the end of the context, of {} tokens\n", blueprint_.context);
  }

  const Invocation& invocation_;
  const GenerateFlags& flags_;
  language::Request usual_;
  checkpoint::Checkpoint checkpoint_;
  language::Blueprint blueprint_;
  language::Prompter prompter_;
  bool is_raw_;
  std::optional<language::Network> network_;
  std::optional<Generator> generator_;
};

void require_room_for_texts(const std::filesystem::path& path, const Invocation& invocation,
                            const GenerateFlags& flags) {
  require_not_input(path, {flags.prompts, flags.schema_file});
  if (std::filesystem::is_directory(path)) fail("{} is a directory", path.string());
  if (!invocation.force.is_given && !has_nothing_to_lose(path) && !language::holds_outputs(path))
    refuse_to_replace(path, invocation.force);
}

}  // namespace

void generate_command(const Invocation& invocation, const GenerateFlags& flags) {
  if (!flags.prompts.empty()) {
    require_room_for_texts(flags.output, invocation, flags);
    require_room_for_texts(flags.output + kPartial, invocation, flags);
    // The work may take hours, so a place that cannot be written should show before it.
    if (!std::filesystem::exists(flags.output)) StagedFiles().add(flags.output, {});
  }
  Generation generation(invocation, flags);
  if (flags.prompt) return generation.answer(*flags.prompt);
  if (!flags.prompts.empty()) return generation.answer_file();
  generation.converse();
}

}  // namespace dojo::cli

// A chat model proposes moves. Its words are only ever parsed as moves, which are checked as any
// are.
#include <sstream>

#include "backend/run/check/random.h"
#include "core/ir/print.h"
#include "support/text.h"
#include "tune/learn/searchers.h"

namespace dojo::learn {
namespace {

constexpr std::size_t kMostListed = 128;
constexpr std::size_t kFewestListed = 8;
constexpr std::size_t kMostRecalled = 24;
constexpr std::size_t kMostMovesInALine = 16;
constexpr int kMostUselessReplies = 5;
constexpr int kUsualTokens = 1024;
constexpr int kMostTokens = 16384;

constexpr const char* kInstructions =
    "You optimise a tensor program by playing moves, each of which keeps its result. Reply with "
    "candidates to time, one on each line, and nothing else. A candidate is one or more moves with "
    "; between them, played in order on the program shown. The numbers in a move may be changed. "
    "An assignment has its target's name, and later ones to the same target end in _2, _3 and so "
    "on.";

/// Without a list's bullets and numbers, and Markdown's marks.
std::string bare(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '`' || letter == '*' || letter == '\r'; });
  return text.substr(std::min(text.find_first_not_of(" \t-+0123456789.)"), text.size()));
}

class ChatSearcher : public search::Searcher {
 public:
  ChatSearcher(const search::Start& start, Endpoint endpoint)
      : problem_(start.problem),
        planner_(start.planner),
        endpoint_(std::move(endpoint)),
        random_(start.seed),
        base_(start.root) {}

  search::Batch propose(std::size_t count, double /*progress*/, const search::Stop& stop) override {
    try {
      for (int replies = 0; replies < kMostUselessReplies; ++replies) {
        search::Batch batch = candidates_in(ask(count, stop), count);
        if (!batch.empty()) return batch;
      }
    } catch (const Abandoned&) {
      return {};
    }
    fail("the model proposed nothing new and legal in {} replies; the last: {}",
         kMostUselessReplies, last_fault_);
  }

  void learn(const search::Batch& tried, const search::CandidatePtr& leader) override {
    for (const search::CandidatePtr& candidate : tried) {
      const auto line = lines_.extract(candidate);
      if (!line) continue;
      notes_.push_back(candidate->is_timed()
                           ? fmt::format("{}: {:.3g} times the speed", line.mapped(),
                                         std::exp(base_->loss() - candidate->loss()))
                           : line.mapped() + ": failed");
    }
    if (leader != base_) notes_.emplace_back("(the program shown has since become the fastest)");
    base_ = leader;
  }

 private:
  std::string ask(std::size_t count, const search::Stop& stop) {
    while (true) {
      const nlohmann::json messages{{{"role", "system"}, {"content", kInstructions}},
                                    {{"role", "user"}, {"content", prompt(count)}}};
      try {
        const char* const limit = takes_max_tokens_ ? "max_tokens" : "max_completion_tokens";
        return text_of(
            endpoint_.post("chat/completions", {{"messages", messages}, {limit, tokens_}}, stop));
      } catch (const RefusedMaxTokens&) {
        if (!std::exchange(takes_max_tokens_, false)) throw;
      } catch (const TooLong&) {
        if (listed_ <= kFewestListed) throw;
        listed_ /= 2;
        tokens_ = std::max(tokens_ / 2, kUsualTokens);
      }
    }
  }

  std::string text_of(const nlohmann::json& reply) {
    const nlohmann::json::json_pointer place("/choices/0/message/content");
    const nlohmann::json::json_pointer ending("/choices/0/finish_reason");
    const bool is_completion = reply.is_object() && reply.contains(place);
    last_fault_ = is_completion ? "it was empty" : "it was not a chat completion";
    if (!is_completion) return "";
    const std::string text = reply[place].is_string() ? reply[place].get<std::string>() : "";
    // A model that reasons may spend all its tokens on that.
    if (text.empty() && reply.contains(ending) && reply[ending] == "length")
      tokens_ = std::min(4 * tokens_, kMostTokens);
    return endpoint_.without_key(text);
  }

  std::string prompt(std::size_t count) {
    const Target& target = problem_.target;
    const std::size_t recalled = std::min({notes_.size(), kMostRecalled, listed_ / 2});
    return fmt::format(
        "Target: {}, {} threads, {} vector registers of {} bytes, caches of {} and {} bytes.\n"
        "Sizes: {}\n\nThe program, which takes {:.3g} ms:\n{}\nTried so far:\n{}\n\n"
        "Some legal moves:\n{}\n\nGive up to {} new candidates.",
        name_of(target.instructions), target.threads, target.vector_registers, target.vector_bytes,
        target.l1_bytes, target.l2_bytes,
        problem_.sizes.empty() ? "fixed" : assignments(problem_.sizes), 1e3 * base_->record.seconds,
        to_text(base_->program), fmt::join(std::span(notes_).last(recalled), "\n"),
        fmt::join(legal_moves(), "\n"), count);
  }

  std::vector<std::string> legal_moves() {
    const Program& program = base_->program;
    std::vector<Move> moves =
        candidate_moves(program, problem_.target.is_gpu() ? Hardware::Gpu : Hardware::Cpu);
    std::vector<std::string> legal;
    for (; !moves.empty() && legal.size() < listed_; moves.pop_back()) {
      std::swap(moves[random_.below(std::ssize(moves))], moves.back());
      if (!refusal_of({moves.back()})) legal.push_back(to_text(moves.back()));
    }
    std::ranges::sort(legal);
    return legal;
  }

  std::optional<std::string> refusal_of(const Schedule& moves) const {
    try {
      replay(base_->program, moves);
      return std::nullopt;
    } catch (const Error& refusal) {
      return refusal.what();
    }
  }

  search::CandidatePtr plan(const std::string& line) const {
    Schedule moves;
    std::istringstream parts(line);
    for (std::string part; std::getline(parts, part, ';') && moves.size() < kMostMovesInALine;) {
      if (!words_of(part).empty()) moves.push_back(parse_move(part));
    }
    if (const auto refusal = refusal_of(moves)) throw Error(*refusal);
    const search::CandidatePtr candidate =
        planner_.plan({base_->record.choices, base_->record.schedule, moves, base_});
    if (!planner_.claim(*candidate)) fail("that program has been tried");
    return candidate;
  }

  search::Batch candidates_in(const std::string& reply, std::size_t count) {
    search::Batch batch;
    std::istringstream lines(reply);
    std::string line;
    for (std::size_t read = 0;
         read < kMostListed && batch.size() < count && std::getline(lines, line); ++read) {
      line = bare(line);
      if (line.empty()) continue;
      try {
        lines_[batch.emplace_back(plan(line))] = printable(line);
      } catch (const Error& error) {
        last_fault_ = fmt::format("{}: refused: {}", printable(line), printable(error.what()));
        std::erase(notes_, last_fault_);
        notes_.push_back(last_fault_);
      }
    }
    return batch;
  }

  const search::Problem& problem_;
  search::Planner& planner_;
  Endpoint endpoint_;
  check::Random random_;
  search::CandidatePtr base_;
  std::size_t listed_ = kMostListed;
  int tokens_ = kUsualTokens;
  bool takes_max_tokens_ = true;
  /// What the model wrote for each candidate that is being timed.
  std::map<search::CandidatePtr, std::string> lines_;
  std::vector<std::string> notes_;
  std::string last_fault_;
};

}  // namespace

std::unique_ptr<search::Searcher> make_chat_searcher(const search::Start& start,
                                                     const Endpoint& endpoint) {
  return std::make_unique<ChatSearcher>(start, endpoint);
}

}  // namespace dojo::learn

#include <numeric>
#include <sstream>

#include "core/ir/print.h"
#include "tune/learn/encoder.h"

namespace dojo::learn {
namespace {

/// In bytes. Some servers cut a text off without a word, so a part starts short enough for a
/// context of 256 tokens.
constexpr std::size_t kLongestPart = 400;
constexpr std::size_t kShortestPart = 25;
constexpr std::size_t kPartsInARequest = 32;

using Parts = std::vector<std::string>;

/// The lines, or pieces of those that are too long. A move leaves most as they were, so few are
/// new to the model. Each starts with its depth, since a tokenizer drops indentation.
Parts parts_of(const std::string& text, std::size_t longest) {
  Parts parts;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
    line = fmt::format("{} {}", indent / 4, line.substr(indent));
    for (std::size_t start = 0; start < line.size(); start += longest) {
      parts.push_back(line.substr(start, longest));
    }
  }
  return parts;
}

class LanguageEncoder : public Encoder {
 public:
  LanguageEncoder(const search::Problem& problem, Endpoint endpoint)
      : endpoint_(std::move(endpoint)), plain_(to_text(open_all(problem.program))) {}

  std::vector<Embedding> embed(const search::Batch& candidates, const search::Stop& stop) override {
    while (true) {
      try {
        return embed_in_parts(candidates, stop);
      } catch (const TooLong&) {
        if (!ask_for_less()) throw;
      }
    }
  }

 private:
  /// A refusal may be of the number of parts or of one's length. Only a request of one can tell.
  bool ask_for_less() {
    if (last_batch_ > 1) {
      batch_ = last_batch_ / 2;
      return true;
    }
    if (longest_ <= kShortestPart) return false;
    longest_ /= 2;
    batch_ = kPartsInARequest;
    return true;
  }

  std::vector<Embedding> embed_in_parts(const search::Batch& candidates, const search::Stop& stop) {
    std::vector<Parts> programs{parts_of(plain_, longest_)};
    for (const search::CandidatePtr& candidate : candidates) {
      programs.push_back(parts_of(to_text(candidate->program), longest_));
    }
    fetch_unknown(programs, stop);

    // Against the plain program's, an embedding says more of the schedule than of the kernel.
    constexpr float kScale = 8;
    const Embedding origin = pooled(programs.front());
    std::vector<Embedding> embeddings;
    for (const Parts& parts : std::span(programs).subspan(1)) {
      Embedding& embedding = embeddings.emplace_back(pooled(parts));
      std::ranges::transform(embedding, origin, embedding.begin(),
                             [](float own, float plain) { return kScale * (own - plain); });
    }
    return embeddings;
  }

  void fetch_unknown(const std::vector<Parts>& programs, const search::Stop& stop) {
    Names unknown;
    for (const Parts& parts : programs) {
      std::ranges::copy_if(parts, std::inserter(unknown, unknown.end()),
                           [&](const std::string& part) { return !known_.contains(part); });
    }
    while (!unknown.empty()) {
      Parts some;
      while (!unknown.empty() && some.size() < batch_) {
        some.push_back(unknown.extract(unknown.begin()).value());
      }
      last_batch_ = some.size();
      fetch(some, stop);
    }
  }

  void fetch(const Parts& parts, const search::Stop& stop) {
    const nlohmann::json reply = endpoint_.post("embeddings", {{"input", parts}}, stop);
    try {
      for (std::size_t at = 0; at < parts.size(); ++at) {
        const nlohmann::json& item = reply.at("data").at(at);
        known_[parts.at(item.value("index", at))] = item.at("embedding").get<Embedding>();
      }
    } catch (const std::exception&) {
      fail("the endpoint's reply is not a list of embeddings");
    }
    for (const std::string& part : parts) {
      const Embedding& embedding = known_[part];
      if (embedding.empty()) fail("the endpoint's embeddings are empty");
      if (width_ == 0) width_ = embedding.size();
      const auto is_finite = [](float number) { return std::isfinite(number); };
      if (embedding.size() != width_ || !std::ranges::all_of(embedding, is_finite)) {
        fail("the endpoint's embeddings are not all finite and of one length");
      }
    }
  }

  /// The mean, scaled so that its numbers are about 1.
  Embedding pooled(const Parts& parts) const {
    Embedding sum(width_);
    for (const std::string& part : parts) {
      std::ranges::transform(sum, known_.at(part), sum.begin(), std::plus());
    }
    const float squares = std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0F);
    const float size = std::sqrt(squares / static_cast<float>(width_));
    for (float& number : sum) {
      number = size > 0 ? number / size : 0;
    }
    return sum;
  }

  Endpoint endpoint_;
  std::string plain_;
  std::size_t longest_ = kLongestPart;
  std::size_t batch_ = kPartsInARequest;
  std::size_t last_batch_ = 0;
  std::size_t width_ = 0;
  std::map<std::string, Embedding> known_;
};

}  // namespace

std::unique_ptr<Encoder> make_language_encoder(const search::Problem& problem,
                                               const Endpoint& endpoint) {
  return std::make_unique<LanguageEncoder>(problem, endpoint);
}

}  // namespace dojo::learn

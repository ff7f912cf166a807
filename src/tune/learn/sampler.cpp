#include "tune/learn/sampler.h"

#include <algorithm>

namespace dojo::learn {
namespace {

/// Less may be noise.
constexpr double kProvenGain = 0.02;

std::string name_of_step(const search::Step& step) {
  return fmt::format("{}|{}|{}|{}", step.topic, step.to, to_text(step.move), step.place);
}

}  // namespace

std::vector<search::Step> Sampler::draw(const search::Candidate& base, std::size_t count) {
  Names& given = given_[base.record.program];
  Topics topics;
  for (const auto& steps : {search::choice_steps(base), search::move_steps(base)}) {
    for (const search::Step& step : steps) {
      if (!given.contains(name_of_step(step))) topics[step.topic].push_back(step);
    }
  }
  std::vector<search::Step> drawn = take_proven(topics, count / 4);
  while (drawn.size() < count && !topics.empty()) {
    drawn.push_back(take_any(topics));
  }
  for (const search::Step& step : drawn) {
    given.insert(name_of_step(step));
  }
  return drawn;
}

std::vector<search::Step> Sampler::take_proven(Topics& topics, std::size_t most) const {
  const auto gain_of = [&](const search::Step& step) {
    const auto found = gains_.find(name_of_step(step));
    return found == gains_.end() ? 0 : found->second;
  };
  std::vector<search::Step> proven;
  for (const auto& [topic, steps] : topics) {
    std::ranges::copy_if(steps, std::back_inserter(proven),
                         [&](const search::Step& step) { return gain_of(step) > kProvenGain; });
  }
  std::ranges::sort(proven, std::greater(), gain_of);
  proven.resize(std::min(proven.size(), most));
  for (const search::Step& step : proven) {
    std::vector<search::Step>& others = topics.at(step.topic);
    others.erase(std::ranges::find(others, name_of_step(step), name_of_step));
    if (others.empty()) topics.erase(step.topic);
  }
  return proven;
}

/// A topic is drawn first, so that the kinds of move with many sites do not crowd out the rest.
search::Step Sampler::take_any(Topics& topics) {
  double total = 0;
  auto chosen = topics.begin();
  for (auto topic = topics.begin(); topic != topics.end(); ++topic) {
    const double weight = weight_of(topic->first);
    total += weight;
    if (random_.between(0, total) < weight) chosen = topic;
  }
  std::vector<search::Step>& steps = chosen->second;
  std::swap(steps[random_.below(std::ssize(steps))], steps.back());
  search::Step step = steps.back();
  steps.pop_back();
  if (steps.empty()) topics.erase(chosen);
  return step;
}

double Sampler::weight_of(const std::string& topic) {
  constexpr double kLeastWeight = 0.04;
  const Tally& tally = tallies_[topic];
  return kLeastWeight + ((tally.appeals + 1) / (tally.draws + 4));
}

void Sampler::hear_of_appeal(const search::Step& step, bool appealed) {
  // What is worth trying changes as the program does.
  constexpr double kMemory = 0.98;
  Tally& tally = tallies_[step.topic];
  tally = {(kMemory * tally.appeals) + (appealed ? 1 : 0), (kMemory * tally.draws) + 1};
}

void Sampler::hear_of_gain(const search::Step& step, double gain) {
  gains_[name_of_step(step)] = gain;
}

}  // namespace dojo::learn

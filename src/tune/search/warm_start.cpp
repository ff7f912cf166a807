#include "tune/search/warm_start.h"

#include <algorithm>

namespace dojo::search {

std::vector<Measurement> unconfirmed_leaders(const std::vector<Measurement>& history,
                                             const Names& judged) {
  constexpr std::size_t kMostLeaders = 2;
  Names excluded = judged;
  for (const Measurement& record : history) {
    if (record.fate != Fate::Timed) excluded.insert(record.program);
  }
  std::vector<Measurement> leaders;
  std::ranges::copy_if(history, std::back_inserter(leaders), [&](const Measurement& record) {
    return !excluded.contains(record.program) && !record.schedule.empty() && loss_of(record) < 0;
  });
  std::ranges::sort(leaders, {}, loss_of);
  leaders.resize(std::min(leaders.size(), kMostLeaders));
  return leaders;
}

std::vector<Recipe> first_recipes(const std::vector<Measurement>& hints,
                                  const std::vector<Choices>& near) {
  std::vector<Recipe> recipes;
  for (const Measurement& hint : hints) {
    recipes.push_back(hint.schedule.empty() ? Recipe{hint.choices} : recipe_of(hint));
  }
  for (const Choices& choices : near) {
    recipes.push_back({choices});
  }
  return recipes;
}

}  // namespace dojo::search

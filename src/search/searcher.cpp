#include "search/searcher.h"

namespace dojo::search {

SearcherFactory searcher_named(const std::string& name) {
  if (name == "anneal") return make_annealer;
  if (name == "random") return make_random_searcher;
  fail("there is no search '{}'; the searches are anneal and random", name);
}

}  // namespace dojo::search

// The strings that a schema accepts.
#pragma once

#include <memory>
#include <vector>

#include "apps/sampling/text/automaton.h"
#include "apps/sampling/text/regex.h"

namespace dojo::sampling {

class StringRule {
 public:
  /// With no automaton, any characters will do.
  StringRule(std::shared_ptr<const Automaton> automaton, Count length, Budget& budget);

  const Automaton& automaton() const;
  Count length() const { return length_; }
  bool takes_any_characters() const { return automaton_ == nullptr; }

  // These are of a text of so many characters that has led to the node.
  bool accepts(NodeId node, std::uint32_t characters) const;
  bool could_finish(NodeId node, std::uint32_t characters) const;

 private:
  std::shared_ptr<const Automaton> automaton_;
  Count length_;
  /// At [k][node], the length of the shortest way to acceptance that has at least k characters.
  std::vector<std::vector<std::uint32_t>> shortest_;
};

}  // namespace dojo::sampling

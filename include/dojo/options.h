#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dojo/tensor.h"

namespace dojo {

/// How to build a kernel. Each field has the meaning of the command's flag of that name.
struct Options {
  /// Which of the source's kernels; by default the last.
  std::string kernel;
  /// Sizes fixed for good.
  std::map<std::string, std::int64_t> sizes;
  /// Likely values of open sizes, which guide the optimiser.
  std::map<std::string, std::int64_t> typical;
  /// A built-in target's name, or the path of a target file.
  std::string target = "host";
  /// The most threads that a call may use. 0 means the cores that this process may use.
  int threads = 0;
  /// The prefix of every export; by default the kernel's name.
  std::string name;
  /// Forbids reordering, contracting or replacing any float operation.
  bool strict = false;
  /// Picks the inputs of the check, and the path of a search.
  std::uint64_t seed = 0;
  /// Seconds of search. 0 means none: the best known schedule, or else the expert's.
  double budget = 0;
  /// `anneal`, `random`, `agent` or `llm`.
  std::string search = "anneal";
  /// Inputs that become constants, packed at build time. They are read only while it builds.
  std::map<std::string, Tensor> constants;
  /// Shapes for a model's inputs. Each dimension is a number or the name of a size.
  std::map<std::string, std::vector<std::string>> shapes;
  /// For each input of a model that is updated in place: the output that it receives.
  std::map<std::string, std::string> inout;
  /// Puts the weights in the library itself, not in a file beside it.
  bool embed_weights = false;
  /// A command prefix, split at spaces, through which the library is checked, timed and called.
  std::string runner;
  /// Where a search starts: `expert` or `plain`.
  std::string start = "expert";
  /// A search ends after this many, if its budget lasts. 0 means no limit.
  int measurements = 0;
  /// An OpenAI-compatible server for the search, which is sent the program; and its model.
  std::string endpoint;
  std::string model;
  /// The path of the policy that the agent starts from, or `none`. By default the one that
  /// `dojo learn` left in the cache, if any.
  std::string policy;
  /// Accepts a library that could not be checked. One that fails its check is never accepted.
  bool unchecked = false;
  /// `bf16` or `tf32`: matrix products may round their operands to that. By default they may not.
  std::string precision;
  /// C of the caller's own, for the end of the library's header and of its source. It is compiled
  /// with the rest, and is not checked.
  std::string extra_header;
  std::string extra_source;
};

}  // namespace dojo

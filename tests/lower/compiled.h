// Compiled code against the interpreter.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "backend/run/library.h"
#include "moves/trial.h"

namespace dojo::lower_test {

/// The kernel with its statements opened, after some moves.
Program scheduled(const std::string& source, const std::vector<std::string>& moves = {});

/// Compiled for two threads.
Library compiled(const Program& program, const std::string& target = "host");

/// Where an array lies between two unmapped pages.
enum class Edge : std::uint8_t { Start, End };
/// A copy of the arguments, in which reaching past that edge of an array faults.
Arguments fenced(const Arguments& arguments, Edge edge);

/// Calls the library at both edges, and expects what the interpreter makes of `reference`.
testing::AssertionResult agrees(const Library& library, const Program& reference,
                                const std::vector<Sizes>& grid);

/// The same, on each mix of sizes around the widths of vectors, for each width that the host has.
testing::AssertionResult agrees_when_open(const std::string& source,
                                          const std::vector<std::string>& moves = {});
/// The same for the host's target, with the sizes fixed before lowering.
testing::AssertionResult agrees_when_fixed(const std::string& source, const Sizes& sizes,
                                           const std::vector<std::string>& moves = {});

}  // namespace dojo::lower_test

// A small program, built for the target, that loads libraries and calls them on request.
// Its source is c/harness.c.
//
// Given the name of an instruction set, it prints `key=value` lines about its machine and ends.
// Otherwise it serves requests on standard input. Numbers are 8 bytes, least significant first, and
// text is its length and its bytes. Each reply starts with a complaint, which is empty if all is
// well.
//
//     Load         library                                     ->
//     Workspace    number, name, sizes                         ->  bytes
//     Explain      number, name, code                          ->  text
//     Call         number, name, sizes, calls, arrays          ->  code, nanoseconds, written
//     arrays
//
// A library's number counts the loads before it. An array is its Use, its length, its place in a
// page, whether its bytes follow, and then those. Only a Call with 0 `calls`, which runs once,
// sends arrays back.
#pragma once

#include <cstdint>

namespace dojo::harness {

enum class Request : std::uint8_t { Load, Workspace, Explain, Call };
enum class Use : std::uint8_t { Read, Written, Updated };

}  // namespace dojo::harness

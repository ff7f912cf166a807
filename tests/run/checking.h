// The check, as tests call it.
#pragma once

#include "backend/worker/worker.h"

namespace dojo {

/// Compiles an opened program, and checks it against `source` in a worker.
inline CheckReport check_program(const Program& source, const Program& opened, const Target& target,
                                 const CheckOptions& options = {}) {
  worker::Worker worker;
  return worker.run(worker::CheckJob{source, compile_for(worker, opened, target), options});
}

/// For code that exists only in this process, which must have one thread.
inline CheckReport check_in_child(const Program& source, const Candidate& candidate,
                                  const CheckOptions& options = {}) {
  Child child([&](const Watch& watch) {
    watch.report(worker::encode(check_candidate(source, candidate, options, watch)));
  });
  const Exit exit = *child.wait();
  exit.require_done();
  return worker::decode<CheckReport>(exit.report);
}

}  // namespace dojo

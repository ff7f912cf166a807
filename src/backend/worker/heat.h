// Checks and times compiled candidates on one fixture. It belongs in a child process.
#pragma once

#include "backend/run/fixture.h"
#include "backend/worker/jobs.h"

namespace dojo::worker {

/// Reports the job's Result each time that it grows.
void run_heat(const TimeJob& job, const Fixture& fixture, const Watch& watch);

}  // namespace dojo::worker

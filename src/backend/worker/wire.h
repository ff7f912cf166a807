// Jobs and their results as bytes. Both ends are the same build of Dojo.
#pragma once

#include <string>

#include "backend/worker/jobs.h"

namespace dojo::worker {

/// For Request, Exit and each job's Result.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string bytes);

}  // namespace dojo::worker

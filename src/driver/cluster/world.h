// This process as one rank of an MPI job.
#pragma once

#include "driver/cluster/channel.h"

namespace dojo::cluster {

class World {
 public:
  /// Compiles the relay with the site's mpicc, starts it, and waits for the other ranks. It also
  /// frees this process from any cores that it was bound to: ranks take turns at a whole host.
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// Unless it has left, this ends the whole job.
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }
  Channel& channel() { return channel_; }
  /// Waits until every rank has left.
  void leave();

 private:
  Channel channel_{Descriptor()};
  pid_t relay_ = 0;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace dojo::cluster

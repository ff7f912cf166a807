// Messages over a socket, in the frames that relay.c describes.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/descriptor.h"

namespace dojo::cluster {

struct Packet {
  /// Whom it is from, or for.
  int rank = 0;
  std::string bytes;
};

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// Does nothing once the other end has closed.
  void send(const Packet& packet);
  /// The next that has arrived whole.
  std::optional<Packet> receive();
  /// Once this is true, all of its packets have been received.
  bool is_closed() const { return !socket_.is_open(); }
  void close() { socket_.close(); }

  /// Sleeps until one has news, or for the time given. Call it once receive() has nothing more.
  static void wait_for_any(const std::vector<const Channel*>& channels, double seconds);

 private:
  std::optional<Packet> take_whole_frame();

  Descriptor socket_;
  std::string arrived_;
  std::size_t taken_ = 0;
};

/// The two ends of a new socket, which programs that are started do not inherit.
std::pair<Descriptor, Descriptor> make_socket_pair();

/// Waits for a child process to end.
void reap(pid_t child);

}  // namespace dojo::cluster

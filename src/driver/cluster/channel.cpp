#include "driver/cluster/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "support/error.h"

namespace dojo::cluster {
namespace {

struct FrameHeader {
  std::int32_t rank = 0;
  std::uint32_t length = 0;
};

}  // namespace

void Channel::send(const Packet& packet) {
  const FrameHeader header{packet.rank, static_cast<std::uint32_t>(packet.bytes.size())};
  const std::string frame =
      std::string(reinterpret_cast<const char*>(&header), sizeof header) + packet.bytes;
  for (std::string_view rest = frame; !rest.empty() && socket_.is_open();) {
    const ssize_t written = ::send(socket_.number(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (written < 0 && errno != EINTR) return;
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::optional<Packet> Channel::receive() {
  for (;;) {
    if (std::optional<Packet> packet = take_whole_frame()) return packet;
    if (!socket_.is_open()) return std::nullopt;
    arrived_.erase(0, std::exchange(taken_, 0));
    std::array<char, 65'536> chunk;
    const ssize_t got = ::recv(socket_.number(), chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (got > 0) {
      arrived_.append(chunk.data(), static_cast<std::size_t>(got));
    } else if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
      return std::nullopt;
    } else {
      socket_.close();
    }
  }
}

std::optional<Packet> Channel::take_whole_frame() {
  FrameHeader header;
  const std::string_view rest = std::string_view(arrived_).substr(taken_);
  if (rest.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, rest.data(), sizeof header);
  if (rest.size() - sizeof header < header.length) return std::nullopt;
  taken_ += sizeof header + header.length;
  return Packet{header.rank, std::string(rest.substr(sizeof header, header.length))};
}

void Channel::wait_for_any(const std::vector<const Channel*>& channels, double seconds) {
  std::vector<pollfd> watches;
  for (const Channel* channel : channels) {
    watches.push_back({channel->socket_.number(), POLLIN, 0});
  }
  ::poll(watches.data(), watches.size(), static_cast<int>(1000 * seconds));
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("cannot make a socket: {}", std::generic_category().message(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void reap(pid_t child) {
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace dojo::cluster

#include "tune/learn/endpoint.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace dojo::learn {
namespace {

/// A socket on loopback that lets clients connect, and never answers.
class SilentServer : public testing::Test {
 protected:
  void SetUp() override {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    auto* const general = reinterpret_cast<sockaddr*>(&address);
    ASSERT_EQ(bind(socket_, general, length), 0);
    ASSERT_EQ(listen(socket_, 8), 0);
    ASSERT_EQ(getsockname(socket_, general, &length), 0);
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  }

  void TearDown() override { close(socket_); }

  int count_connections() const {
    for (int count = 0;; ++count) {
      const int client = accept(socket_, nullptr, nullptr);
      if (client < 0) return count;
      close(client);
    }
  }

  std::string url_;

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
};

TEST_F(SilentServer, IsGivenUpAfterATime) {
  const Endpoint endpoint(url_, "", {.seconds_for_a_reply = 0.05, .attempts = 1});
  EXPECT_THAT([&] { endpoint.post("embeddings", {}, [] { return false; }); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("/v1/embeddings gave no answer")));
}

TEST_F(SilentServer, IsTriedAFewTimesIfItHangsUp) {
  const Endpoint endpoint(url_, "",
                          {.seconds_for_a_reply = 1e6, .attempts = 3, .first_pause_seconds = 0});
  int connections = 0;
  const auto hang_up = [&] {
    connections += count_connections();
    return false;
  };
  EXPECT_THROW(endpoint.post("embeddings", {}, hang_up), Error);
  EXPECT_EQ(connections, 3);
}

TEST_F(SilentServer, DoesNotHoldUpASearchThatMustStop) {
  const Endpoint endpoint(url_, "", {.seconds_for_a_reply = 1e6});
  const auto has_connected = [&] { return count_connections() > 0; };
  EXPECT_THROW(endpoint.post("embeddings", {}, has_connected), Abandoned);
}

}  // namespace
}  // namespace dojo::learn

// Dojo's side of a conversation with the harness.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "backend/run/executor.h"
#include "backend/run/harness.h"
#include "support/process.h"

namespace dojo {

/// Libraries in a harness, which starts when it is first needed, and again in a forked child.
/// Requests take turns. One that finds the harness dead fails, and the next starts another.
class Remote {
 public:
  struct Function {
    std::size_t library = 0;
    /// The prefix of its exports.
    std::string name;
  };

  struct Operand {
    std::byte* data = nullptr;
    std::size_t bytes = 0;
    harness::Use use = harness::Use::Read;
    bool operator==(const Operand&) const = default;
  };

  struct Outcome {
    int code = 0;
    double seconds = 0;
  };

  explicit Remote(Executor executor) : executor_(std::move(executor)) {}

  const Executor& executor() const { return executor_; }
  /// Returns the library's number.
  std::size_t add(std::string binary);

  std::size_t workspace_bytes(const Function& function, std::span<const std::int64_t> sizes);
  std::string error_string(const Function& function, int code);
  /// With 0 `calls`, runs once and brings back what was written. Otherwise it times that many, and
  /// leaves in place the arrays that the harness was last sent from the same memory.
  Outcome call(const Function& function, std::span<const std::int64_t> sizes,
               const std::vector<Operand>& operands, std::int64_t calls);

 private:
  void begin(harness::Request request, const Function& function,
             std::span<const std::int64_t> numbers);
  void catch_up();
  void send(const void* data, std::size_t bytes);
  void send_number(std::size_t number);
  void send_text(std::string_view text);
  void receive(void* data, std::size_t bytes);
  std::int64_t receive_number();
  std::string receive_text();
  void expect_no_complaint();
  [[noreturn]] void fail_for_silence();

  Executor executor_;
  std::mutex mutex_;
  std::vector<std::string> binaries_;
  std::unique_ptr<Conversation> conversation_;
  std::size_t loaded_ = 0;
  std::vector<Operand> resident_;
};

}  // namespace dojo

#include "backend/run/remote.h"

#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace dojo {

std::size_t Remote::add(std::string binary) {
  const std::scoped_lock lock(mutex_);
  binaries_.push_back(std::move(binary));
  return binaries_.size() - 1;
}

std::size_t Remote::workspace_bytes(const Function& function, std::span<const std::int64_t> sizes) {
  const std::scoped_lock lock(mutex_);
  begin(harness::Request::Workspace, function, sizes);
  expect_no_complaint();
  return static_cast<std::size_t>(receive_number());
}

std::string Remote::error_string(const Function& function, int code) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t number = code;
  begin(harness::Request::Explain, function, {&number, 1});
  expect_no_complaint();
  return receive_text();
}

Remote::Outcome Remote::call(const Function& function, std::span<const std::int64_t> sizes,
                             const std::vector<Operand>& operands, std::int64_t calls) {
  constexpr std::uintptr_t kSmallPage = 4096;
  const std::scoped_lock lock(mutex_);
  begin(harness::Request::Call, function, sizes);
  send_number(static_cast<std::size_t>(calls));
  send_number(operands.size());
  resident_.resize(std::max(resident_.size(), operands.size()), {.bytes = SIZE_MAX});
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const Operand& operand = operands[at];
    const bool is_sent = std::exchange(resident_[at], operand) != operand || calls == 0;
    send_number(static_cast<std::size_t>(operand.use));
    send_number(operand.bytes);
    send_number(reinterpret_cast<std::uintptr_t>(operand.data) % kSmallPage);
    send_number(is_sent ? 1 : 0);
    if (is_sent) send(operand.data, operand.bytes);
  }
  expect_no_complaint();
  const auto code = static_cast<int>(receive_number());
  const double seconds = static_cast<double>(receive_number()) / 1e9;
  for (const Operand& operand : operands) {
    if (calls == 0 && operand.use != harness::Use::Read) receive(operand.data, operand.bytes);
  }
  return {code, seconds};
}

void Remote::begin(harness::Request request, const Function& function,
                   std::span<const std::int64_t> numbers) {
  catch_up();
  send_number(static_cast<std::size_t>(request));
  send_number(function.library);
  send_text(function.name);
  send_text({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

void Remote::catch_up() {
  if (!conversation_ || !conversation_->is_ours()) {
    conversation_ = std::make_unique<Conversation>(executor_.command, executor_.environment);
    loaded_ = 0;
    resident_.clear();
  }
  for (; loaded_ < binaries_.size(); ++loaded_) {
    send_number(static_cast<std::size_t>(harness::Request::Load));
    send_text(binaries_[loaded_]);
    if (const std::string complaint = receive_text(); !complaint.empty()) {
      conversation_.reset();
      fail("the runner cannot load the library: {}", printable(complaint));
    }
  }
}

void Remote::send(const void* data, std::size_t bytes) {
  if (!conversation_->send(data, bytes)) fail_for_silence();
}

void Remote::send_number(std::size_t number) {
  const auto word = static_cast<std::int64_t>(number);
  send(&word, sizeof word);
}

void Remote::send_text(std::string_view text) {
  send_number(text.size());
  send(text.data(), text.size());
}

void Remote::receive(void* data, std::size_t bytes) {
  if (!conversation_->receive(data, bytes)) fail_for_silence();
}

std::int64_t Remote::receive_number() {
  std::int64_t number = 0;
  receive(&number, sizeof number);
  return number;
}

std::string Remote::receive_text() {
  constexpr std::int64_t kLongestText = 1 << 16;
  const std::int64_t length = receive_number();
  if (length < 0 || length > kLongestText) {
    conversation_.reset();
    fail("the runner {} changes what passes through it", in_quotes(executor_.runner));
  }
  std::string text(static_cast<std::size_t>(length), '\0');
  receive(text.data(), text.size());
  return text;
}

void Remote::expect_no_complaint() {
  const std::string complaint = receive_text();
  if (!complaint.empty()) fail("{}", printable(complaint));
}

void Remote::fail_for_silence() {
  const std::string cause = std::exchange(conversation_, nullptr)->cause_of_end();
  if (executor_.runner.empty()) fail("the library's process ended ({})", cause);
  fail("the library's process ended ({}) under the runner {}{}", cause, in_quotes(executor_.runner),
       loaded_ == 0 ? ", which must pass on standard input and output" : "");
}

}  // namespace dojo

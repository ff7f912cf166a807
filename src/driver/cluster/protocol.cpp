#include "driver/cluster/protocol.h"

#include "tune/store/measurement_json.h"

namespace dojo::cluster {
namespace {

/// Calls `visit` with a message's members, which is all that writing and reading need to know.
template <class Message, class Visit>
void with_members(Message& message, const Visit& visit) {
  using Kind = std::remove_const_t<Message>;
  if constexpr (std::is_same_v<Kind, Hello>) {
    auto& platform = message.platform;
    visit(message.build, message.host_identity, message.host_name, message.cores, message.excuse,
          platform.processor, platform.target, platform.compiler, platform.threads, message.order);
  } else if constexpr (std::is_same_v<Kind, Ready>) {
    visit(message.is_fruitless, message.waiting_seconds, message.warnings);
  } else if constexpr (std::is_same_v<Kind, Claim>) {
    visit(message.programs);
  } else if constexpr (std::is_same_v<Kind, Result> || std::is_same_v<Kind, Vote>) {
    visit(message.measurement);
  } else if constexpr (std::is_same_v<Kind, AskTurn>) {
    visit(message.use, message.ticket);
  } else if constexpr (std::is_same_v<Kind, Assignment>) {
    visit(message.kernel, message.fixed, message.typical, message.timed, message.has_cold_constants,
          message.seconds, message.seed, message.shares_host, message.history, message.near,
          message.best);
  } else if constexpr (std::is_same_v<Kind, Answer>) {
    visit(message.claims.refused, message.claims.news, message.claims.is_over, message.best);
  } else if constexpr (std::is_same_v<Kind, Dismissal>) {
    visit(message.fault);
  } else if constexpr (std::is_same_v<Kind, Grant>) {
    visit(message.ticket);
  }
}

template <class Value>
Json packed(const Value& value) {
  return value;
}

/// Most that are sent have no schedule, and those take a short form.
Json packed(const Measurement& record) {
  if (!record.schedule.empty()) return store::measurement_json(record);
  return Json::array(
      {record.program, record.fate, record.seconds, record.expert_seconds, record.search_seconds});
}

Json packed(const std::optional<Measurement>& record) { return record ? packed(*record) : Json(); }

Json packed(const std::vector<Measurement>& records) {
  Json list = Json::array();
  for (const Measurement& record : records) {
    list.push_back(packed(record));
  }
  return list;
}

template <class Value>
void unpack(const Json& json, Value& value) {
  json.get_to(value);
}

void unpack(const Json& json, Measurement& record) {
  if (json.is_object()) {
    record = store::measurement_in({json, "a message"});
    return;
  }
  record = {.program = json.at(0),
            .fate = json.at(1).get<Fate>(),
            .seconds = json.at(2),
            .expert_seconds = json.at(3),
            .search_seconds = json.at(4)};
}

void unpack(const Json& json, std::optional<Measurement>& record) {
  if (!json.is_null()) unpack(json, record.emplace());
}

void unpack(const Json& json, std::vector<Measurement>& records) {
  for (const Json& each : json) {
    unpack(each, records.emplace_back());
  }
}

template <class Variant>
std::string encode_variant(const Variant& variant) {
  Json list = Json::array({variant.index()});
  const auto add = [&](const auto&... members) { (list.push_back(packed(members)), ...); };
  std::visit([&](const auto& message) { with_members(message, add); }, variant);
  return json_text(list);
}

template <class Variant, std::size_t kIndex = 0>
Variant blank_of_kind(std::size_t index) {
  if constexpr (kIndex == std::variant_size_v<Variant>) {
    fail("a rank sent an unknown message; all must run the same build of Dojo");
  } else {
    return index == kIndex ? Variant(std::in_place_index<kIndex>)
                           : blank_of_kind<Variant, kIndex + 1>(index);
  }
}

template <class Variant>
Variant decode_variant(std::string_view bytes) {
  try {
    const Json list = Json::parse(bytes);
    auto variant = blank_of_kind<Variant>(list.at(0).get<std::size_t>());
    std::size_t next = 1;
    const auto take = [&](auto&... members) { (unpack(list.at(next++), members), ...); };
    std::visit([&](auto& message) { with_members(message, take); }, variant);
    return variant;
  } catch (const Json::exception&) {
    fail("a rank sent a message that cannot be read; all must run the same build of Dojo");
  }
}

}  // namespace

std::string encode(const Request& request) { return encode_variant(request); }
std::string encode(const Reply& reply) { return encode_variant(reply); }
Request decode_request(std::string_view bytes) { return decode_variant<Request>(bytes); }
Reply decode_reply(std::string_view bytes) { return decode_variant<Reply>(bytes); }

}  // namespace dojo::cluster

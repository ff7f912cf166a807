#include "apps/chat/turns.h"

#include <gmock/gmock.h>

#include "dojo/error.h"
#include "support/json.h"

namespace dojo::chat {
namespace {

constexpr const char* kPlainTurn = "<{{ m.role }}>{{ m.content }}{{ eos }}";

/// Of a template that writes `turn` for each message `m`.
Turns turns_with(const std::string& turn, const std::string& prompt = "<assistant>") {
  const std::string source = "^{% for m in messages %}" + turn +
                             "{% endfor %}{% if add_generation_prompt %}" + prompt + "{% endif %}";
  return turns_of(Template::parse(source, "t"), {{"eos", "$"}});
}

TEST(Turns, AreTheTextsBetweenMessages) {
  const Turns turns = turns_with(
      std::string("{{ '<system>Be good$' if loop.first and m.role != 'system' }}") + kPlainTurn);
  EXPECT_EQ(turns.opening, "^<system>Be good$<user>");
  EXPECT_THAT(turns.around_system, testing::Optional(testing::Pair("^<system>", "$<user>")));
  EXPECT_EQ(turns.before_reply, "$<assistant>");
  EXPECT_EQ(turns.after_reply, "$<user>");
  EXPECT_FALSE(turns.trims_messages);
}

TEST(Turns, NoticeTrimming) {
  EXPECT_TRUE(turns_with("<{{ m.role }}>{{ m.content|trim }}").trims_messages);
}

TEST(Turns, HaveNoSystemMessageIfItIsRefusedOrIgnored) {
  for (const std::string action : {"{{ raise_exception('No') }}", "{% continue %}"}) {
    const Turns turns =
        turns_with("{% if m.role == 'system' %}" + action + "{% endif %}" + kPlainTurn);
    EXPECT_EQ(turns.around_system, std::nullopt);
    EXPECT_EQ(turns.opening, "^<user>");
  }
}

TEST(Turns, AllowPastRepliesToStartALittleDifferently) {
  EXPECT_EQ(turns_with(kPlainTurn, "<assistant><think>").before_reply, "$<assistant><think>");
  EXPECT_EQ(turns_with("<{{ m.role }}> {{ m.content }}").before_reply, "<assistant>");
}

TEST(Turns, SayWhyThereAreNone) {
  const std::pair<std::string, std::string> cases[] = {
      {"{{ m.content|upper }}", "it drops or changes the user's message"},
      {"{{ m.content * 2 }}", "it repeats the user's message"},
      {"{{ messages[-loop.index].content }}", "it moves the user's message past the assistant's"},
      {"[{{ m.role }}]{{ m.content }}", R"("<assistant>" before a new reply, but "[assistant]")"},
      {"<{{ m.role }}>{{ '!' if loop.index > 8 }}{{ m.content }}", "after 8 of 9 messages"},
      {"<{{ m.role }}>{{ m.content.lstrip() }}", "it trims only some"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { turns_with(each.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(each.second)));
  }
}

}  // namespace
}  // namespace dojo::chat

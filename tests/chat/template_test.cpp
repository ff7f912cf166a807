#include "apps/chat/template.h"

#include <gmock/gmock.h>

#include <future>

#include "dojo/error.h"
#include "support/json.h"

namespace dojo::chat {
namespace {

using testing::HasSubstr;

Json sample_data() {
  return Json::parse(R"({"s": " a,B ", "n": 7, "d": {"k": [1, "v\n"]}, "f": "<%s{}>"})");
}

/// With the data between « and », or the error.
std::string outcome(const std::string& source, const Json& data = sample_data()) {
  try {
    std::string text;
    for (const Span& span : Template::parse(source, "t").render(data, {{"eos", "</s>"}})) {
      text += span.is_from_data ? "«" + span.text + "»" : span.text;
    }
    return text;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string times(int count, const std::string& text) {
  std::string all;
  for (int done = 0; done < count; ++done) {
    all += text;
  }
  return all;
}

TEST(Marks, FollowEachCharacter) {
  const std::pair<std::string, std::string> cases[] = {
      {"'<' + s + eos", "<« a,B »</s>"},
      {"(' x' ~ s)|trim|upper", "X« A,B»"},
      {"('x' ~ s ~ 'y')[::-2]", "y«Ba»x"},
      {"s.split(',')|join(eos)", "« a»</s>«B »"},
      {"eos.join(s.partition(','))", "« a»</s>«,»</s>«B »"},
      {"'<x>'.replace('x', s)", "<« a,B »>"},
      {"(s ~ ',').replace(',', eos)", "« a</s>B »</s>"},
      {"'%s%s' % (s, eos)", "« a,B »</s>"},
      {"'{}|{}'.format(n + 1, 2)", "«8»|2"},
      {"f % eos, f.format(1)", "«('<</s>{}>', '<%s1>')»"},
      {"d|tojson", R"(«{"k": [1, "v\n"]}»)"},
      {"[eos, d.k]|tojson", R"(«[»"</s>"«, [1, "v\n"]]»)"},
      {"[eos]|tojson", R"(["</s>"])"},
      {"d|first", "«k»"},
      {"{'k': eos}[d|first]", "</s>"},
      {"'<'|safe + f", "<«&lt;%s{}&gt;»"},
      {"strftime_now(s)", "« a,B »"},
  };
  for (const auto& [expression, expected] : cases) {
    EXPECT_EQ(outcome("{{ " + expression + " }}"), expected) << expression;
  }
}

TEST(Marks, PassThroughBlocksAndMacros) {
  EXPECT_EQ(outcome("{% macro m(x) %}<{{ x }}>{% endmacro %}{% set b | lower %}A{{ m(s) }}"
                    "{% endset %}{{ b }}"),
            "a<« a,b »>");
}

TEST(Variables, ArePreparedAsTransformersDoes) {
  const Json data = Json::parse(R"({"messages": [{"content": null, "reasoning": "r"}]})");
  EXPECT_EQ(outcome("{{ messages[0] }}{{ tools, documents, add_generation_prompt }}", data),
            "«{'thinking': 'r', 'reasoning': 'r', 'reasoning_content': 'r'}»(None, None, False)");
}

TEST(Variables, AreChecked) {
  Json data = Json::parse(R"({"messages": [{}]})");
  data["messages"][0]["content"] = "ab\xff";
  EXPECT_EQ(outcome("", data), "messages[0].content is not valid UTF-8, at byte 2");
  EXPECT_EQ(outcome("", Json::parse(R"({"messages": [1]})")), "each message must be an object");
  EXPECT_THAT(outcome("", Json::array()), HasSubstr("must be an object"));
  EXPECT_THAT(outcome("", Json::parse(R"({"n": 18446744073709551615})")), HasSubstr("64 bits"));
  EXPECT_THAT(outcome("", Json::parse(times(70, R"({"a":)") + "1" + times(70, "}"))),
              HasSubstr("limit of 64 levels"));
}

TEST(Errors, NameTheCauseAndThePlace) {
  const std::pair<std::string, std::string> cases[] = {
      {"\né{% include 'a' %}", "t:2:5: the tag 'include' is not supported"},
      {"{{ s|wordwrap }}", "t:1:6: the filter 'wordwrap' is not supported"},
      {"{{ s is odd2() if n }}", "t:1:9: the test 'odd2' is not supported"},
      {"{{ s.zfill(3) }}", "t:1:6: 'zfill' of a string is not supported"},
      {"{{ range(*d) }}", "t:1:10: unpacking arguments with '*' is not supported"},
      {"{% macro m() %}{{ varargs }}{% endmacro %}",
       "t:1:19: a macro's 'varargs' is not supported"},
      {"{{ 2 ** 64 }}", "t:1:6: integers beyond 64 bits are not supported"},
      {"{{ d.items }}", "t:1:6: printing a function is not supported"},
      {"{{ 'a' + d.z }}", "t:1:8: '+' cannot take a string and undefined 'z'"},
      {"\n {% if n %}", "t:2:5: this block is never closed with 'endif'"},
      {"{{ 'a }}", "t:1:4: this string is never closed"},
      {"a\n\xc3(", "t:2:1: this is not valid UTF-8"},
      {"{{ raise_exception('No') }}", "t:1:4: the template refuses the conversation: No"},
  };
  for (const auto& [source, expected] : cases) {
    EXPECT_EQ(outcome(source), expected);
  }
}

/// Sets `ns.x` again and again.
std::string iterated(const std::string& first, const std::string& next, int count) {
  return "{% set ns = namespace(x=" + first + ") %}{% for i in range(" + std::to_string(count) +
         ") %}{% set ns.x = " + next + " %}{% endfor %}";
}

TEST(Limits, StopEndlessWork) {
  const std::string sources[] = {
      times(3, "{% for i in range(99999) %}") + times(3, "{% endfor %}"),
      "{% macro m(k) %}{{ m(k - 1) ~ m(k - 1) if k }}{% endmacro %}{{ m(60) }}",
      iterated("1", "[ns.x, ns.x]", 60) + "{{ ns.x == ns.x }}",
      "{{ 'a' * 500000 ~ 'b' in 'a' * 1000000 }}",
  };
  for (const std::string& source : sources) {
    EXPECT_THAT(outcome(source), HasSubstr("does not end within the limit of")) << source;
  }
}

TEST(Limits, StopHugeValues) {
  const std::string sources[] = {
      "{{ 'abcd' * 2 ** 62 }}",
      "{{ [1] * 2 ** 62 }}",
      "{{ [[1]]|tojson(indent='abcdefgh' * 999999) * 9 }}",
      iterated("'a'", "ns.x + ns.x", 99),
      iterated("'ab'", "ns.x.replace('', ns.x)", 99),
      iterated("s * 99", "[ns.x, ns.x]", 60) + "{{ ns.x|tojson }}",
  };
  for (const std::string& source : sources) {
    EXPECT_THAT(outcome(source), HasSubstr("more memory than the limit of 64 MiB")) << source;
  }
}

TEST(Limits, StopDeepNesting) {
  EXPECT_THAT(outcome("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"),
              HasSubstr("recurses beyond the limit of 1000 levels"));
  for (const char* next : {"[ns.x]", "ns.x|select", "[ns.x].count"}) {
    EXPECT_THAT(outcome(iterated("1", next, 999)), HasSubstr("limit of 100 levels")) << next;
  }
  for (const std::string& source :
       {"{{" + times(999, "(") + times(999, ")") + "}}", "{{" + times(999, "-") + "1}}",
        "{{ 1" + times(999, "+1") + "}}", times(999, "{% if 1 %}")}) {
    EXPECT_THAT(outcome(source), HasSubstr("limit of 200 levels"));
  }
  EXPECT_THAT(outcome(std::string(2 << 20, 'a')), HasSubstr("longer than the limit"));
}

TEST(Limits, RefuseWhatOutlivesItsScope) {
  const std::string start = "{% set ns = namespace() %}{% for i in [1] %}";
  EXPECT_THAT(outcome(start + "{% set ns.l = loop %}{% endfor %}{{ ns.l.last }}"),
              HasSubstr("after its loop has ended"));
  EXPECT_THAT(outcome(start + "{% macro m() %}{% endmacro %}{% set ns.m = m %}{% endfor %}"
                              "{{ ns.m() }}"),
              HasSubstr("after its scope has ended"));
}

TEST(Limits, LetALongConversationPass) {
  Json data;
  for (int count = 0; count < 5000; ++count) {
    data["messages"].push_back({{"content", std::string(2000, 'a')}});
  }
  EXPECT_EQ(outcome("{% set ns = namespace(all='') %}{% for m in messages %}"
                    "{% set ns.all = ns.all + m.content|trim + eos %}{% endfor %}"
                    "{{ ns.all|length }}",
                    data),
            "10020000");
}

TEST(Templates, RenderOnManyThreads) {
  const Template shared =
      Template::parse("{% for i in range(999) %}{{ '<' + n }}{% endfor %}", "t");
  const auto render = [shared](const char* name) {
    return text_of(shared.render({{"n", name}}, Json::object()));
  };
  std::future<std::string> other = std::async(std::launch::async, render, "a");
  EXPECT_EQ(render("b"), times(999, "<b"));
  EXPECT_EQ(other.get(), times(999, "<a"));
}

}  // namespace
}  // namespace dojo::chat

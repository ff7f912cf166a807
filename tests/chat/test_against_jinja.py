"""The same text as jinja2 gives, or a refusal from both."""

import unicodedata
from pathlib import Path

import pytest
from jinja_reference import differences, jinja_text, render_with_dojo, text_of
from random_templates import DATA, Drawer

HERE = Path(__file__).parent
PARAMETERS = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": 'As "Zürich" <b>'},
        "days": {"type": "array", "items": {"type": "integer", "maximum": 1e2}},
        "unit": {"type": "string", "enum": ["°C", "°F"]},
    },
    "required": ["city"],
}
FUNCTION = {"name": "weather", "description": "Tomorrow's\nweather", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": FUNCTION}]
ARGUMENTS = {"city": "Zürich", "days": [1, 2.5, None], "flags": {"it's": True}}
CALL = {
    "id": "a1b2c3d4e",
    "type": "function",
    "function": {"name": "weather", "arguments": ARGUMENTS},
}
MESSAGES = [
    {"role": "system", "content": " Be kind.\n"},
    {"role": "user", "content": "Hi {{ 1 }} 😀 </s>"},
    {"role": "assistant", "content": "<thought>Hm.</thought>\nHello. "},
    {"role": "user", "content": "\nAnd the weather?"},
    {"role": "assistant", "tool_calls": [CALL, CALL]},
    {"role": "tool", "tool_call_id": "a1b2c3d4e", "content": '{"rain": true}'},
    {"role": "tool", "tool_call_id": "a1b2c3d4e", "content": "3°C"},
    {"role": "assistant", "content": "Rain."},
]


def printed(file):
    return ["{{ " + line + " }}" for line in (HERE / file).read_text("utf-8").splitlines()]


@pytest.mark.parametrize("path", sorted(HERE.glob("templates/*")), ids=lambda path: path.stem)
@pytest.mark.parametrize("tools", [{}, {"tools": TOOLS}])
def test_whole_templates(path, tools):
    template = path.read_text("utf-8")
    for first, last in [(1, 2), (0, 2), (1, 4), (0, 7), (0, 8)]:
        data = {"messages": MESSAGES[first:last], **tools}
        settings = {"bos_token": "<s>", "eos_token": "</s>", "add_generation_prompt": last < 8}
        assert jinja_text(template, data, settings)
        assert differences([template], data, settings) == []


def test_expressions():
    templates = printed("expressions.txt")
    assert [each for each in templates if jinja_text(each, DATA, {}) is None] == []
    assert differences(templates, DATA, {}) == []


def test_refused_expressions():
    templates = printed("refused_expressions.txt")
    assert [each for each in templates if jinja_text(each, DATA, {}) is not None] == []
    assert differences(templates, DATA, {}) == []


def test_corners_of_statements():
    templates = [
        "{% for i in [1] %}{{ n }}{% endfor %}{% set n = 1 %}",
        "{% for i in [1, 2] %}{{ n }}{% set n = i %}{{ n }}{% endfor %}{{ n }}",
        "{% for i in [1] %}{% continue %}{% else %}else{% endfor %}",
        "{% for a, (b, c) in [(1, 'xy')] %}{{ a, b, c, loop.cycle(4), loop|length }}{% endfor %}",
        "{% set odd = [1, 2, 3]|select('odd') %}{{ odd|first }}{{ odd|list }}{{ odd|list }}",
        "{% set ns = namespace() %}{% set ns.a, b = 1, 2 %}{{ ns.a, b, ns['a'] }}",
        "{% set a = s ~ 'a' %}{% set b = a ~ 'b' %}{% set c = a ~ 'c' %}{{ a, b, c, b + b }}",
        "{% set a | trim | upper %} x {% endset %}{{ a }}",
        "{% macro f(a, b=a ~ c) %}{{ a, b }}{% endmacro %}{% set c = 1 %}{{ f() }}{{ f(b=2) }}",
        "{% if false %}{{ 1|nothing }}{% endif %}{{ 1|nothing if false }}",
        "{% if false %}{% for i in l %}{{ 1|nothing }}{% endfor %}{% endif %}",
        "{% if true: %}a{% else: %}b{% endif %}\r\n\r\n",
        "{% raw %}\n{{ a }}{% if %}\n  {% endraw %}\n{#-#} {#}#}",
        "{% set d.k = 1 %}",
        "{% set true = 1 %}",
        "{% for loop in l %}{% endfor %}",
        "{% for i in l %}{% generation %}{% break %}{% endgeneration %}{% endfor %}",
        "{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}",
        "{% if true %}{% endfor %}",
    ]
    assert differences(templates, DATA, {}) == []


def test_cases_of_letters():
    # Unicode's later versions, which either side may have, add letters and pair a few old ones.
    letters = [chr(code) for code in range(0x2500) if code not in (0x19B, 0x264, 0x295, 0x10FC)]
    letters += [chr(code) for code in range(0xFB00, 0xFB18)]
    known = "".join(each for each in letters if unicodedata.ucd_3_2_0.category(each) != "Cn")
    template = """{% for c in known %}{{ [c, c.upper(), c.lower(), (c ~ 'a').title(), c.isspace(),
        c.islower(), c.isupper(), c.isalnum(), ('aΣ' ~ c ~ 'a').lower()] }}\n{% endfor %}"""
    [reply] = render_with_dojo([template], {"known": known}, {})
    assert text_of(reply).split("\n") == jinja_text(template, {"known": known}, {}).split("\n")


@pytest.mark.parametrize(
    ("draw", "count"), [(Drawer.printed_expression, 1500), (Drawer.template, 400)]
)
def test_random_templates(draw, count):
    drawer = Drawer(seed=1)
    templates = [draw(drawer) for _ in range(count)]
    assert differences(templates, DATA, {}, may_be_unsupported=True) == []
    replies = render_with_dojo(templates, DATA, {})
    assert sum("spans" in reply for reply in replies) > count / 2
    assert sum("not supported" in reply.get("error", "") for reply in replies) < count / 20


def test_data_never_passes_for_the_template():
    drawer = Drawer(seed=2)
    templates = [drawer.printed_expression() for _ in range(10_000)]
    spans = [
        span for reply in render_with_dojo(templates, DATA, {}) for span in reply.get("spans", [])
    ]
    signs = ["§", r"\u00a7", "é", "É", "SS", "Σ", "ς"]
    marks = [is_from_data for text, is_from_data in spans if any(sign in text for sign in signs)]
    assert len(marks) > 500
    assert all(marks)

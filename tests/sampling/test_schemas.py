"""Output held to a schema, against the jsonschema package and Python's own readers."""

import datetime
import ipaddress
import json
import os
import re
import uuid
from decimal import Decimal
from random import Random

import pytest
from jsonschema import Draft202012Validator
from random_schemas import NUMBERS, STRINGS, in_every_order, random_schema, random_value
from sampling_driver import try_schemas

ROUNDS = int(os.environ.get("SAMPLING_ROUNDS", "2"))
UNDECIDED = "might satisfy both|pattern: it is too complex"


def written(value, random):
    layouts = [{}, {"separators": (",", ":")}, {"indent": 4}, {"indent": "\t"}]
    return json.dumps(value, ensure_ascii=random.random() < 0.5, **random.choice(layouts))


def is_same_in_every_dialect(schema, value):
    """Python's classes are wider than ECMAScript's, and its $ matches before a last newline."""
    has_pattern = '"pattern"' in json.dumps(schema)
    return not (has_pattern and re.search(r"\\u|\\n", json.dumps(value)))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_what_is_generated_is_valid(seed):
    random = Random(seed)
    schemas = [random_schema(random) for _ in range(200)]
    answers = try_schemas([(schema, [], 6) for schema in schemas], random)
    for schema, answer in zip(schemas, answers, strict=True):
        if "error" in answer:
            assert re.search(f"nothing satisfies|{UNDECIDED}", answer["error"]), schema
        for text in answer["generated"]:
            value = json.loads(text)
            # A lone surrogate cannot be encoded.
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
            assert Draft202012Validator(schema).is_valid(value), (schema, text)
    assert sum(len(answer["generated"]) for answer in answers) > 700


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_value_is_allowed_in_some_order_just_if_it_is_valid(seed):
    random = Random(seed)
    cases, tasks = [], []
    for _ in range(100):
        values = [*NUMBERS, *STRINGS, *(random_value(random) for _ in range(50))]
        orders = [in_every_order(value) for value in values]
        cases.append((random_schema(random), orders))
        tasks.append((cases[-1][0], [written(one, random) for each in orders for one in each], 0))

    valid = 0
    for (schema, orders), answer in zip(cases, try_schemas(tasks, random), strict=True):
        if re.search(UNDECIDED, answer.get("error", "")):
            continue
        validator, verdicts = Draft202012Validator(schema), iter(answer["accepted"])
        for each in orders:
            accepted = [next(verdicts, False) for _ in each]
            if any(accepted) or is_same_in_every_dialect(schema, each[0]):
                assert any(accepted) == validator.is_valid(each[0]), (schema, each[0])
            valid += any(accepted)
    assert valid > 1000


def as_decimal(number):
    return Decimal(str(number) if abs(number) < 2**53 else number)


def test_numbers_keep_within_awkward_bounds_however_they_are_read():
    edges = [0, 0.1, 0.30000000000000004, 1e-30, 3e-30, 1e15, 2**53, 2**53 + 3, 2**64 - 1, 2.0**80]
    edges = sorted({*edges, *(-edge for edge in edges[:-2])})
    schemas = [
        {"type": kind, lower: least, upper: most}
        for kind in ("number", "integer")
        for lower, upper in [("minimum", "maximum"), ("exclusiveMinimum", "exclusiveMaximum")]
        for position, least in enumerate(edges)
        for most in edges[position : position + 3]
    ]
    answers = try_schemas([(schema, [], 8) for schema in schemas], Random(0))
    for schema, answer in zip(schemas, answers, strict=True):
        kind, least, most = schema.values()
        if kind == "number":
            assert ("error" in answer) == (least == most and "minimum" not in schema), schema
        assert len(answer["generated"]) == (0 if "error" in answer else 8)
        exact = {key: as_decimal(bound) for key, bound in schema.items() if key != "type"}
        for text in answer["generated"]:
            assert Draft202012Validator(schema).is_valid(json.loads(text)), (schema, text)
            assert Draft202012Validator(exact).is_valid(Decimal(text)), (schema, text)


def read_time(text):
    # Older Pythons read only some lengths of fraction, and no Z.
    return datetime.time.fromisoformat(re.sub(r"\.\d+", "", text).replace("Z", "+00:00"))


def read_date_time(text):
    date, time = text.split("T")
    return datetime.date.fromisoformat(date), read_time(time)


FORMATS = {
    "date": (
        datetime.date.fromisoformat,
        ["2024-02-29", "2000-02-29"],
        ["1900-02-29", "2023-04-31"],
    ),
    "time": (read_time, ["23:59:59Z", "01:02:03.456-07:00"], ["24:00:00Z", "12:00:00"]),
    "date-time": (read_date_time, ["1999-12-31T23:59:59+01:00"], ["1999-12-31 23:59:59Z"]),
    "uuid": (uuid.UUID, [str(uuid.UUID(int=2**127 - 1))], ["123e4567"]),
    "ipv4": (ipaddress.IPv4Address, ["192.0.2.255"], ["192.0.2.256", "192.0.02.1"]),
    "ipv6": (ipaddress.IPv6Address, ["::", "2001:db8::1", "1:2:3:4:5:6:7:8"], ["1::2::3", "1:2"]),
    "email": (
        lambda text: text.index("@"),
        ["a.b+c@mail.example.org"],
        ["a..b@example.org", "a@b"],
    ),
    "hostname": (lambda text: text.encode("idna"), ["a-1.example"], ["-a.example", "a" * 64]),
    "duration": (lambda text: text.index("P"), ["P1Y2M3DT4H", "PT5S", "P2W"], ["P", "P1H", "P1DT"]),
    "uri": (lambda text: text.index("://"), ["https://example.org/a%20b?c=d#e"], ["example.org"]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats(name):
    read, good, bad = FORMATS[name]
    texts = [json.dumps(text) for text in good + bad]
    (answer,) = try_schemas([({"type": "string", "format": name}, texts, 40)], Random(0))
    assert answer["accepted"] == [True] * len(good) + [False] * len(bad)
    assert len(answer["generated"]) >= 30
    for text in answer["generated"]:
        read(json.loads(text))

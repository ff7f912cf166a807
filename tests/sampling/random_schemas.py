"""Random schemas, and values that have a fair chance of satisfying them."""

import itertools

NAMES = ["a", "ab", "é", '"/\n', ""]
STRINGS = [*NAMES, "abc", "b", "12", "ba1", "😀", "中文", "a b", "aaaa", "\x7f"]
NUMBERS = [0, 1, -1, 2, 7, 10, 99, 100, -35, 0.5, -0.25, 0.1, 2.75, 99.9, 1 / 3, 2**53 + 1]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]


def random_value(random, depth=2):
    kind = random.randrange(5 if depth else 3)
    if kind < 3:
        return random.choice([[None, True, False], NUMBERS, STRINGS][kind])
    values = [random_value(random, depth - 1) for _ in range(random.randrange(3))]
    return values if kind == 3 else dict(zip(random.sample(NAMES, 3), values, strict=False))


def in_every_order(value):
    if isinstance(value, list):
        return [list(items) for items in itertools.product(*map(in_every_order, value))]
    if not isinstance(value, dict):
        return [value]
    return [
        dict(zip(names, members, strict=True))
        for names in itertools.permutations(value)
        for members in in_every_order([value[name] for name in names])
    ]


def random_pattern(random, depth=2):
    def piece():
        if random.random() < 0.15:
            return random.choice("^$")
        atoms = ["a", "b", ".", "[a-c1]", "[^a]", r"\d", r"\w", r"\S", "é", "[😀-🙏]", r"\x20"]
        is_group = depth and random.random() < 0.25
        atom = f"({random_pattern(random, depth - 1)})" if is_group else random.choice(atoms)
        return atom + random.choice(["", "", "", "?", "{2}", "{1,3}", *([] if is_group else "*+")])

    branches = range(random.choice([1, 1, 2]))
    return "|".join("".join(piece() for _ in range(random.randint(1, 3))) for _ in branches)


def random_subschema(random, depth, may_refer):
    if random.random() < 0.08:
        return random.choice([True, True, False, {}])

    def inner():
        return random_subschema(random, depth - 1, True)

    def branches():
        return [random_subschema(random, depth - 1, may_refer) for _ in range(random.randint(1, 3))]

    def some_names():
        return random.sample(NAMES, random.randint(1, 2))

    bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
    makers = {
        "number": {bound: lambda: random.choice(NUMBERS) for bound in bounds},
        "string": {
            "minLength": lambda: random.randrange(4),
            "maxLength": lambda: random.randrange(6),
            "pattern": lambda: random.choice(["{}", "^({})$"]).format(random_pattern(random)),
        },
        "array": {
            "items": inner,
            "prefixItems": lambda: [inner() for _ in range(random.randint(1, 2))],
            "minItems": lambda: random.randrange(3),
            "maxItems": lambda: random.randrange(4),
        },
        "object": {
            "properties": lambda: {name: inner() for name in some_names()},
            "required": some_names,
            "additionalProperties": lambda: random.choice([False, inner()]),
        },
    }
    makers["integer"] = makers["number"]
    types = random.sample(TYPES if depth else TYPES[:5], random.choice([1, 1, 1, 2]))
    schema = {"type": types if len(types) > 1 else types[0]} if random.random() < 0.8 else {}
    for name in types:
        schema |= {
            key: make() for key, make in makers.get(name, {}).items() if random.random() < 0.5
        }

    combinators = {
        "enum": lambda: [random_value(random) for _ in range(6)],
        "const": lambda: random_value(random),
        **({"$ref": lambda: random.choice(["#", "#/$defs/shared"])} if may_refer else {}),
        **({"anyOf": branches, "oneOf": branches, "allOf": branches} if depth else {}),
    }
    if random.random() < 0.4:
        keyword = random.choice(list(combinators))
        schema = (schema if random.random() < 0.4 else {}) | {keyword: combinators[keyword]()}
    return schema


def random_schema(random):
    root = random_subschema(random, 3, False)
    root = root if isinstance(root, dict) else {"allOf": [root]}
    return root | {"$defs": {"shared": random_subschema(random, 2, False)}}

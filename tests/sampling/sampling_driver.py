"""Runs the program named by $SAMPLING_DRIVER, with a small vocabulary of awkward tokens."""

import json
import os
import subprocess

PIECES = [
    *['{"', '":', '": ', '": "', '",', '", "', '"}', '"]', '"},', "}}", "]]", "[]", "{}", '""'],
    *["\n  ", "  ", ",\n", ", ", " [", " {", ' "', "true", "false", "null", "ue,", "ll}", "1,"],
    *["00", "12", "999", "0.", ".5", "-1", "e-", "e+3", "5]", "02-29", "a", "ab", "abc", " the"],
    *["\\u", "\\u00", "\\ud8", "3d\\ud", "\\udc", "e9", '\\"', "\\\\", "\\n", "a\\", ".com", "::"],
    *["é", "éa", "中", "中文", "😀", 'é"'],
]
BROKEN = [b"\xf0\x9f", b"\x98\x80", b'\x80"', b"a\xc3", b"\xa9\xe4", b"\xed\xa0", b"\xc0\xaf"]
TOKENS = [bytes([byte]) for byte in range(256)] + [piece.encode() for piece in PIECES] + BROKEN
TOKENS += [b"", b"</s>"]
END = len(TOKENS) - 1
VOCABULARY = {"vocabulary": [list(token) for token in TOKENS], "end_tokens": [END]}


def ask(request):
    program = os.environ["SAMPLING_DRIVER"]
    run = subprocess.run([program], input=json.dumps(request), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def tokenised(text, random):
    """One of the ways to spell it, at random."""
    data, tokens = text.encode(), []
    while data:
        longer = [token for token in range(256, END - 1) if data.startswith(TOKENS[token])]
        tokens.append(random.choice([data[0], *longer]))
        data = data[len(TOKENS[tokens[-1]]) :]
    return tokens


def try_schemas(tasks, random):
    """For each (schema, texts to judge, number to generate), an error, or verdicts and texts."""
    closers = (b'"', b"}", b"]", b"@", b".com", b"</s>")
    answers = ask(
        {
            **VOCABULARY,
            "bias": [0.15 * (token in closers) for token in TOKENS],
            "most_tokens": 300,
            "tasks": [
                {
                    "schema": json.dumps(schema),
                    "texts": [tokenised(text, random) for text in texts],
                    "generate": count,
                }
                for schema, texts, count in tasks
            ],
        }
    )
    for answer in answers:
        ended = [tokens[:-1] for tokens in answer["generated"] if tokens[-1] == END]
        answer["generated"] = [b"".join(TOKENS[token] for token in one).decode() for one in ended]
    return answers

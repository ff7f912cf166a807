"""jinja2, set up as `transformers` does, beside Dojo's interpreter, named by $CHAT_DRIVER."""

import copy
import json
import os
import subprocess
import warnings
from datetime import datetime
from typing import ClassVar

import jinja2.ext
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment


class Generation(jinja2.ext.Extension):
    tags: ClassVar = {"generation"}

    def parse(self, parser):
        next(parser.stream)
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("write"), [], [], body)

    def write(self, caller):
        return caller()


def refuse(message):
    raise jinja2.TemplateError(message)


def tojson(value, ensure_ascii=False, indent=None, separators=None, sort_keys=False):
    layout = {"indent": indent, "separators": separators, "sort_keys": sort_keys}
    return json.dumps(value, ensure_ascii=ensure_ascii, **layout)


ENVIRONMENT = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=[Generation, jinja2.ext.loopcontrols]
)
ENVIRONMENT.filters["tojson"] = tojson
ENVIRONMENT.globals["raise_exception"] = refuse
ENVIRONMENT.globals["strftime_now"] = lambda format: datetime.now().strftime(format)
DEFAULTS = {"tools": None, "documents": None, "add_generation_prompt": False}


def jinja_text(template, data, settings):
    """None if it is refused."""
    # The filter `indent` adds to a list before it fails.
    variables = copy.deepcopy(DEFAULTS | settings | data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ENVIRONMENT.from_string(template).render(variables)
    except Exception:
        return None


def ask_dojo(requests):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    output = subprocess.check_output([os.environ["CHAT_DRIVER"]], input=lines.encode())
    return [json.loads(line) for line in output.splitlines()]


def render_with_dojo(templates, data, settings):
    return ask_dojo({"template": each, "data": data, "settings": settings} for each in templates)


def text_of(reply):
    return None if "error" in reply else "".join(text for text, _ in reply["spans"])


def differences(templates, data, settings, may_be_unsupported=False):
    found = []
    for template, reply in zip(templates, render_with_dojo(templates, data, settings), strict=True):
        if may_be_unsupported and "not supported" in reply.get("error", ""):
            continue
        expected = jinja_text(template, data, settings)
        if text_of(reply) != expected:
            found.append((template, expected, reply.get("error", text_of(reply))))
    return found

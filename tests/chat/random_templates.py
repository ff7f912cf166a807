"""Small templates drawn at random, over the variables in DATA."""

import random

# Only the data has § or its likes, so it can be followed through a template.
DATA = {
    "s": " §a, B§\n'c' ",
    "t": "§ß é<Σ>",
    "n": 3,
    "f": -2.5,
    "l": ["b§", "A", "a", ""],
    "d": {"k": "§v", "items": [1, 2], "§": None, "a": {"a": 1.0}},
    "m": [{"role": "user", "k": 2, "a": "§"}, {"role": "Tool", "k": 1}, {"role": "user", "k": 0}],
}
ATOMS = {
    "text": ["s", "t", "''", "'a'", "' '", "','", "'k'", "'a B'", '"\'"', r"'x\n\ny'", "'1_2'"],
    "number": ["n", "f", "0", "1", "2", "-1", "-3", "0.5", "true", "7", "1e3"],
    "list": ["l", "m", "[]", "[3, 1, 2]", "(1, 'a')", "d", "range(3)", "s"],
    "any": ["none", "missing", "false", "x", "y", "ns.a", "d.a", "m[0]", "{}"],
}
# In each form, T, N, L and A stand for an expression of that type. `if n` keeps Jinja from folding
# a slice of constants, which would turn its errors into undefined values.
FORMS = {
    "text": """T + T; A ~ A; T * N; (T if n)[N:N]; (T if n)[::N]; T[N];
        T.strip(); T.lstrip(T); T.rstrip(T);
        T.replace(T, T); T.replace(T, T, N); T.upper(); T.title(); T.capitalize(); T.join(L);
        A|trim; A|string; A|lower; A|title; A|tojson; A|tojson(indent=N); L|join(T); A|e; T|safe;
        A|tojson(true, sort_keys=true); T|indent(N, A, A); A|replace(A, A); T|reverse; '%s' % A;
        '%5s|%-3r' % (A, A); '%03d %.1f' % (N, N); '{} {!r}'.format(A, A); '{:>4}'.format(A);
        T.removeprefix(T); L|join(attribute=T); '%s'|format(A); mac(A); mac(A, y=A)""",
    "number": """N + N; N - N; N * N; N / N; N // N; N % N; -N; n ** N; A|length; A|int; A|float;
        N|abs; N|round(1); N|round(0, 'ceil'); L|sum; T.find(T); T.rfind(T, N); T.count(T, N, N)""",
    "list": """L + L; L * N; (L if n)[N:]; (L if n)[:N]; (L if n)[N:N:N];
        [A, A]; (A,); {A: A}; A|list; T.split();
        T.split(T); T.split(none, N); T.rsplit(T, N); T.rsplit(none, N); T.splitlines();
        T.partition(T); T.rpartition(T); L|sort; L|sort(true); L|reverse; L|unique|list;
        L|select|list; L|reject('eq', A); L|selectattr(T)|list; L|rejectattr('k', 'gt', N)|list;
        L|map('upper')|list; L|map(attribute=T, default=A)|list; A|items|list; A|dictsort;
        d.items(); d.keys(); d.values(); range(N, N)|list; m|sort(attribute='role,k')""",
    "any": """A == A; A != A; A < A; N <= N < N; T >= T; A in A; A not in L; not A; A and A; A or A;
        A if A else A; A if A; A[A]; A.a; A.k; L[N]; d.get(A); d.get(T, A); L|first; L|last; L|max;
        L|min; A|default(A); A|d(A, true); A is defined; A is none; A is string; A is iterable;
        A is sequence; A is mapping; A is number; N is odd; A is not true; A is lower; A is in(L);
        T.startswith(T); T.endswith((T, T), N); T.isspace(); A + A""",
}
TYPES = {"T": "text", "N": "number", "L": "list", "A": "any"}
PRELUDE = "{% set ns = namespace(a=0) %}{% macro mac(x, y=x) %}<{{ x }}{{ y }}>{% endmacro %}"


class Drawer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def expression(self, kind, depth):
        if kind == "any" or self.random.random() < 0.08:
            kind = self.pick(list(ATOMS))
        if depth == 0 or self.random.random() < 0.2:
            return self.pick(ATOMS[kind])
        form = self.pick(FORMS[kind].split(";")).strip()
        text = "".join(self.expression(TYPES[c], depth - 1) if c in TYPES else c for c in form)
        return text if self.random.random() < 0.2 else f"({text})"

    def printed_expression(self):
        return PRELUDE + "{{ " + self.expression("any", self.pick([1, 2, 2, 3])) + " }}"

    def tag(self, content, kind="%%"):
        signs = ["", "", "", "-", "+"]
        closing = self.pick(signs[:-1] if kind == "{}" else signs)
        return f"{{{kind[0]}{self.pick(signs)} {content} {closing}{kind[1]}}}"

    def simple(self, in_loop):
        if in_loop and self.random.random() < 0.3:
            return "loop." + self.pick(
                "index first last length revindex0 previtem nextitem".split()
            )
        return self.pick(["x", "y", "n", "ns.a", "not x", "x == 1", "ns.a ~ 1", "1", "0"])

    def block(self, depth, in_loop=False):
        return "".join(self.statement(depth, in_loop) for _ in range(self.random.randint(1, 4)))

    def statement(self, depth, in_loop):
        choice = self.random.randrange(7 if depth == 0 else 14)
        value, name = self.simple(in_loop), self.pick(["x", "y", "n"])
        if choice < 2:
            return self.pick(["a", " ", "\n", "  ", "\n  ", " \n", "\t", "\r\n", "b\n\n", "\xa0"])
        if choice < 4:
            return self.tag(value, "{}")
        if choice == 4:
            return self.tag(f"set {self.pick([name, 'ns.a'])} = {value}")
        if choice == 5:
            return self.pick([self.tag("note", "##"), self.tag(f"mac({value})", "{}")])
        if choice == 6:
            return self.tag(self.pick(["break", "continue"])) if in_loop else ""
        return self.compound(depth - 1, in_loop, name, value)

    def compound(self, depth, in_loop, name, value):
        source = self.pick(["[1, 0, 2]", "[]", "'ab'", "range(2)"])
        heads = [
            [f"if {value}"],
            [f"if {value}", f"elif {name}", "else"],
            [f"for {name} in {source}"],
            [f"for {name} in {source} if {value}", "else"],
            [f"set {name}"],
            [f"with {name} = {value}"],
            [f"macro mac({name})"],
            ["filter upper"],
            ["generation"],
            ["raw"],
        ]
        tags = self.pick(heads)
        keyword = tags[0].split()[0]
        inside = keyword == "for" or (in_loop and keyword not in ("macro", "generation"))
        text = self.tag(tags[0]) + self.block(depth, inside)
        text += "".join(self.tag(each) + self.block(depth, in_loop) for each in tags[1:])
        return text + self.tag("end" + keyword)

    def template(self):
        return PRELUDE + self.block(3) + self.block(1)

"""dojo scale, on files of measurements, on commands and on kernels."""

import json
import re
import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import pytest

POINTS = (100, 200, 400, 800, 1600)
ROWS = [("solve", p, 1.5 + 0.75 * p) for p in POINTS]
CLEAN = "name,p,time\n" + "".join(f"{n},{p},{t}\n" for n, p, t in ROWS)
TEXT = "PARAMETER p\nPOINTS 100 200 400 800 1600\nREGION solve\n" + "".join(
    f"DATA {t} {t}\n" for _, _, t in ROWS
)
RECORDS = [{"params": {"p": p}, "callpath": n, "metric": "time", "value": t} for n, p, t in ROWS]
NESTED = {
    "parameters": ["p"],
    "measurements": {"solve": {"time": [{"point": [p], "values": [t]} for _, p, t in ROWS]}},
}
TABLES = {
    "parameters": [{"id": 7, "name": "p"}],
    "callpaths": [{"id": 1, "name": "solve"}],
    "metrics": [{"id": 1, "name": "time"}],
    "coordinates": [
        {"id": p, "parameter_value_pairs": [{"parameter_id": 7, "parameter_value": p}]}
        for p in POINTS
    ],
    "measurements": [
        {"callpath_id": 1, "coordinate_id": p, "metric_id": 1, "value": t} for _, p, t in ROWS
    ],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("1600;1201", "1.600;1.201")
FORMS = {
    "csv": CLEAN,
    "spreadsheet": "\ufeffRuns, 2026;;\r\n;;\r\n"
    + GERMAN.upper().replace("SOLVE", "solve").replace(";P;", ";p;").replace("\n", ";\r\n\r\n"),
    "quoted": '"name","p","time"\n'
    + "".join(f'{n},{p},"{str(t).replace(".", ",")}"\n' for n, p, t in ROWS),
    "grouped": CLEAN.replace("1600,1201.5", '"1,600","1,201.5"'),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "markdown": "| name | p | time | note |\n|---|--:|---|---|\n"
    + "".join(f"| {n} | {p} | {t} | run {p} |\n" for n, p, t in ROWS),
    "text": TEXT,
    "typed text": "# mine\n"
    + TEXT.lower().replace("data ", "  Data:\t").replace("00 ", "00, ").replace(".", ","),
    "json": json.dumps(NESTED),
    "typed json": "// mine\n"
    + json.dumps(NESTED, indent=1).replace("]\n", "],\n").replace("values", "Values"),
    "older json": json.dumps(TABLES),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
}


def write(content):
    Path("runs").write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(dojo, form):
    write(FORMS[form])
    report = dojo.json("scale runs --predict p=6400 --predict P=100")
    (model,) = report["models"]
    assert (model["region"], model["metric"]) == ("solve", "time")
    assert model["formula"] == "1.5 + 0.75 * p" and not report["warnings"]
    far, near = model["predictions"]
    assert far["point"] == {"p": 6400} and near["value"] == pytest.approx(76.5)
    assert [far["low"], far["value"], far["high"]] == pytest.approx(3 * [4801.5])


def test_columns_are_chosen_and_one_may_be_the_prior(dojo):
    rows = [
        f"a,{name},{p},9,{p * p * noise},{3 * p * p}"
        for name in "xy"
        for p, noise in zip(POINTS, (1.3, 0.7, 1, 1.3, 0.7), strict=True)
    ]
    write("\n".join(["lib,call,Ranks,n,Median,Ops", *rows]))
    assert "choose the columns with --parameter and --value" in dojo.error("scale runs")
    flags = "--region lib,call --parameter ranks --value median --prior ops"
    models = dojo.json(f"scale runs {flags}")["models"]
    assert [model["region"] for model in models] == ["a/x", "a/y"]
    assert models[0]["formula"].endswith(" * ranks^2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("301.5", ""), "runs:4: error: 'time' is missing"),
        (CLEAN.replace("301.5", "-301.5"), "runs:4: error: the value -301.5 is negative"),
        (CLEAN.replace("301.5", "nan"), "runs:4: error: 'time' is 'nan', which is not a number"),
        (CLEAN.replace("301.5", "301,5"), "runs:4: error: this row has 4 cells"),
        (
            'p,time\n1,"1,024"\n2,3\n4,5\n',
            "runs:2: error: 'time' is '1,024', which may be 1024 or 1.024",
        ),
        (
            CLEAN + "other,1,1\nother,2,1\n",
            "runs:7: error: 'time' of 'other' is measured at two values",
        ),
        (TEXT.replace("DATA 301.5 301.5", "DATA"), "runs:6: error: the value is missing"),
        (TEXT.replace("DATA 301.5 301.5\n", ""), "runs:7: error: a value is missing"),
        (
            "n;time\n500;1\n1.000;2\n2.000;4\n",
            "runs:3: error: 'n' is '1.000', which may be 1 or 1000",
        ),
        (
            TEXT + "REGION solve\nDATA 1\n",
            "runs:10: error: 'time' of 'solve' was given before, at line 4",
        ),
        (TEXT + "DATA 1\n", "runs:9: error: this is DATA line 6"),
        (TEXT.replace("REGION", "REGOIN"), "runs:3: error: a line starts with"),
        (
            "PARAMETER p\nPOINTS 1 2\nDATA 1\nDATA 2\n",
            "runs:2: error: a model needs at least three",
        ),
        (
            TEXT.replace("PARAMETER p", "PARAMETER a b c d e"),
            "runs:1: error: there must be from one to four",
        ),
        (
            json.dumps(NESTED, indent=1).replace("76.5", "-1"),
            "runs:13: error: the value -1 is negative",
        ),
        (FORMS["json lines"].replace("301.5", "null"), "runs:5: error: the value is missing"),
        (FORMS["json lines"][:-9], "runs:9: error: this is not JSON"),
        (b"PK\x03\x04\x00", "runs is not text"),
    ],
)
def test_a_fault_is_named_by_line(dojo, content, message):
    write(content)
    assert message in dojo.error("scale runs")


def test_four_points_get_a_warning_and_zeros_are_a_constant(dojo):
    write("p,time\n1,0\n2,0\n3,0\n4,0\n")
    report = dojo.json("scale runs --predict p=9")
    assert "only four points" in report["warnings"][0]
    assert report["models"][0]["formula"] == "0"
    assert report["models"][0]["predictions"] == [
        {"point": {"p": 9}, "value": 0, "low": 0, "high": 0}
    ]
    assert "--predict names 'n'" in dojo.error("scale runs --predict n=1")


def test_the_page_plots_points_model_and_interval(dojo):
    write(CLEAN.replace("solve", "<script>"))
    dojo("scale runs --predict p=6400 -o page.html")
    page = Path("page.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert page.count("<circle class='candidate'") == 5 and "<circle class='expert'" in page
    assert "<line class='best'" in page and "<line class='guide'" in page
    assert "which is the input" in dojo.error("scale runs -o runs")


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_name_is_one_in_any_normal_form(dojo, form):
    def spelt(name, number):
        return unicodedata.normalize(("NFC", "NFD")[number % 2], name)

    rows = [(spelt("lösen", at), spelt("größe", at), p, t) for at, (_, p, t) in enumerate(ROWS)]
    if form == "csv":
        text = "name,größe,time\n" + "".join(f"{n},{p},{t}\n" for n, _, p, t in rows)
    else:
        records = ({"params": {key: p}, "callpath": n, "value": t} for n, key, p, t in rows)
        text = "\n".join(map(json.dumps, records))
    Path("runs").write_text(text, encoding="utf-8")
    (model,) = dojo.json(f"scale runs --predict {spelt('größe', 1)}=4000")["models"]
    assert model["region"] == "lösen"


def test_a_command_is_counted_and_never_meets_a_shell(dojo):
    Path("app.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n"
        "int main(int count, char **words) {\n"
        '  fprintf(fopen("log", "a"), "%s|%s\\n", words[1], words[2]);\n'
        "  long end = atol(words[1]) * atol(words[1]);\n"
        "  for (volatile long i = 0; i < end; ++i) {}\n"
        "}\n"
    )
    subprocess.run(["cc", "app.c", "-o", "app"], check=True)
    command = "--command \"./app {N} '$(touch ran); x'\""
    (model,) = dojo.json(f"scale {command} --vary N=100..1600 --repeats 1 --predict N=9000")[
        "models"
    ]
    assert model["basis"] == "the count of instructions" and " * N^2" in model["formula"]
    assert set(Path("log").read_text().splitlines()) == {f"{n}|$(touch ran); x" for n in POINTS}
    assert not Path("ran").exists()
    assert "has no {M}" in dojo.error(f"scale {command} --vary M=1..9")
    assert "status 1 at N=1" in dojo.error("scale --command 'false {N}' --vary N=1..9")


def test_a_kernel_has_the_shape_of_its_work(dojo):
    Path("k.dojo").write_text(
        "kernel k(a: f32[N, N], b: f32[N, N]) -> c: f32[N, N]:\n"
        "    c[i, j] = sum[k](a[i, k] * b[k, j])\n"
    )
    report = dojo.json("scale k.dojo --vary N=8..128 --predict N=8192 --repeats 1 --threads 1")
    (model,) = report["models"]
    # The times decide the coefficients and their signs, but not the terms.
    assert set(re.findall(r" \* (\S+)", model["formula"])) == {"N^2", "N^3"}
    assert "the working set leaves the L3 cache" in report["warnings"][0]
    assert "give M a value" in dojo.error("scale softmax.dojo --vary N=8..128")
    assert "say what to vary" in dojo.error("scale softmax.dojo")


def test_a_model_has_the_shape_of_its_work(dojo):
    np.save("x.npy", np.ones(32, np.float32))
    Path("k.dojo").write_text(
        "kernel k(x: f32[K], a: f32[M, N, K]) -> y: f32[M, N]:\n"
        "    y[m, n] = sum[k](a[m, n, k] * x[k])\n"
    )
    line = "scale k.dojo --const x=x.npy --vary M=4..64 --vary N=4..64 --repeats 1"
    assert dojo.json(line)["models"][0]["formula"].endswith(" * M * N")

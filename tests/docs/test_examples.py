"""Every example in the manual and in --help is run."""

import re
from pathlib import Path

import props
import pytest
from pages import PAGES, Example, examples_on, prose_of
from reader import Reader, lacking


@pytest.fixture
def reader(dojo, fresh_cache):
    build = Path(dojo.program).parent
    props.lay_out_files(build)
    with props.endpoint() as url:
        yield Reader(build, url)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_examples_work(reader, page):
    assert not re.search(r"\n\n {4}\S", prose_of(page)), "an example must be in a named fence"
    examples = examples_on(page)
    for example in examples:
        if example.file:
            Path(example.file).write_text(example.text)
    for example in examples:
        if not lacking(example):
            reader.follow(example)
    if left := [f"{each.place} needs {need}" for each in examples for need in lacking(each)]:
        pytest.skip(f"the others work, but {'; '.join(left)}")


def test_the_examples_in_help_work(reader, dojo):
    commands = dojo("__complete ''").stdout.split()
    under_cache = [f"cache {name}" for name in dojo("__complete cache ''").stdout.split()]
    for command in [*commands, "store export", "store import", "store clear", *under_cache]:
        line = dojo(f"{command} --help").stdout.partition("Example:\n")[2]
        reader.follow(Example(f"dojo {command} --help", "sh", "", line.strip()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub("`.*?`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", prose_of(linked), re.M)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert anchor in anchors, f"{path}#{anchor}"

"""What is refused, and what is left."""

import os
import shutil
import signal
import tarfile
import time
from pathlib import Path

import pytest
from images import Image, snapshot, tar_of


@pytest.fixture
def image(dojo):
    dojo("pack twice.dojo --target avx2 --threads 1 -o bundle")
    dojo("deploy bundle -o out")
    return Image("bundle")


def refusal(dojo, flags=""):
    before = snapshot(".")
    message = dojo.error(f"deploy bundle -o out {flags}")
    assert snapshot(".") == before
    return message


def entry(name, kind, link=""):
    made = tarfile.TarInfo(name)
    made.type, made.linkname = kind, link
    return made


def test_a_wrong_digest_and_a_missing_blob(dojo, image):
    for descriptor in (
        image.manifest["layers"][0],
        image.manifest["config"],
        image.index["manifests"][0],
    ):
        blob, digest = image.blob(descriptor), descriptor["digest"]
        blob.write_bytes(blob.read_bytes()[::-1])
        assert f"the blob {digest} does not match its digest" in refusal(dojo)
        blob.unlink()
        assert f"the blob {digest} is missing" in refusal(dojo)


def test_a_digest_is_never_a_path(dojo, image):
    image.manifest["layers"][0]["digest"] = "sha256:../../../twice.dojo"
    image.save()
    assert "64 hexadecimal digits" in refusal(dojo)


def test_newer_formats(dojo, image):
    image.edit(lambda manifest, _: manifest.update(version=3))
    assert "version 3, and this Dojo reads up to version 2" in refusal(dojo)
    image.config["config"]["Labels"]["dojo.bundle.version"] = "4"
    image.save()
    assert "version 4, and this Dojo reads up to version 2" in refusal(dojo)
    del image.config["config"]
    image.save()
    assert "`dojo pack` did not make it" in refusal(dojo)
    Path("bundle/oci-layout").write_text('{"imageLayoutVersion": "2.0.0"}')
    assert "version 2.0.0, newer" in refusal(dojo)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (entry("../escaped", tarfile.REGTYPE), "would leave the output folder"),
        (entry("/escaped", tarfile.REGTYPE), "would leave the output folder"),
        (entry("up", tarfile.SYMTYPE, ".."), "is a link to '..'"),
        (entry("hard", tarfile.LNKTYPE, "../twice.dojo"), "is a link to"),
        (entry("pipe", tarfile.FIFOTYPE), "is not a plain file"),
        (entry("./dojo.json", tarfile.REGTYPE), "twice"),
    ],
)
def test_entries_that_are_not_plain_files_within_the_folder(dojo, image, bad, message):
    image.replace_last_layer(tar_of(image.files(), bad))
    assert message in refusal(dojo)


def test_what_expands_without_bound(dojo, image):
    files = image.files()

    def repeat(manifest, files):
        files["part"] = bytes(1 << 20)
        manifest["libraries"][0]["source"] = 10_000 * ["part"]

    image.edit(repeat)
    assert "expand without bound" in refusal(dojo)
    image.replace_last_layer(tar_of(files | {"zeros": bytes(100 << 20)}))
    assert "expand to over" in refusal(dojo)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "../twice"}, "cannot call the library"),
        ({"data": {"../escaped": []}}, "would leave the output folder"),
        ({"source": ["absent"]}, "it has no file 'absent'"),
        ({"options": []}, "libraries[0].options must be an object"),
        ({"vectors": []}, "at least one"),
    ],
)
def test_a_bad_manifest(dojo, image, change, message):
    image.edit(lambda manifest, _: manifest["libraries"][0].update(change))
    assert message in refusal(dojo)


def test_another_program_fails_the_test_vectors(dojo, image):
    def triple(_, files):
        files["sources/twice.dojo"] = files["sources/twice.dojo"].replace(b"2 *", b"2.01 *")

    image.edit(triple)
    assert "twice fails its test vector at N=37: element" in refusal(dojo)


def test_no_code_or_command_of_a_bundles_is_used(dojo, image):
    def plant(manifest, files):
        files.update({"twice.c": b"#error planted", "libtwice.so": b"planted"})
        touch = ["touch", "ran"]
        manifest["libraries"][0]["options"].update(runner="touch ran", target="planted.json")
        manifest["libraries"][0]["schedules"][0].update(compiler=touch, runner=touch)
        files[manifest["libraries"][0]["schedules"][0]["result"]] = files[
            manifest["libraries"][0]["schedules"][0]["result"]
        ].replace(b'"schedule": [', b'"schedule": ["system touch ran",')

    image.edit(plant)
    report = dojo.json("deploy bundle --target avx2 --threads 1 -o out")
    assert report["libraries"][0]["schedules"][0]["origin"] == "expert"
    assert "the tuned one failed" in report["warnings"][0]
    assert not Path("ran").exists()
    assert not any(b"planted" in content for content in snapshot("out").values())


def test_a_killed_deployment_leaves_the_old_one(dojo, image, wrap_compiler):
    before = snapshot("out")
    slow = wrap_compiler('touch "$STARTED"; sleep 60') | {"STARTED": f"{os.getcwd()}/started"}
    with dojo.start("deploy bundle -o out --size N=5", env=slow, start_new_session=True) as process:
        while not Path("started").exists():
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    assert snapshot("out") == before


def test_a_users_files_are_never_lost(dojo, image):
    Path("out/notes").mkdir()
    Path("out/notes/mine.txt").write_text("mine")
    dojo("pack softmax.dojo --target avx2 -o bundle")
    Path("out/softmax.h").write_text("mine too")
    assert "softmax.h would be lost" in refusal(dojo)
    os.remove("out/softmax.h")
    dojo("deploy bundle -o out")
    assert Path("out/notes/mine.txt").read_text() == "mine" and not Path("out/twice.h").exists()
    assert "from inside it" in dojo.error("deploy ../bundle -o .", cwd="out")
    os.remove("out/deployment.json")
    assert "is no deployment" in refusal(dojo)
    shutil.rmtree("out")
    assert "no open size 'Q' in the bundle; the open ones are M and N" in refusal(
        dojo, "--size Q=1"
    )

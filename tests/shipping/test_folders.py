"""Layouts that other tools wrap, and the user's files in the folders of pack and deploy."""

import hashlib
import json
from pathlib import Path

import pytest
from images import Image, snapshot

PACK = "pack twice.dojo --target avx2 --threads 1 -o bundle"
TAG = "org.opencontainers.image.ref.name"
OCI_INDEX = "application/vnd.oci.image.index.v1+json"
DOCKER_LIST = "application/vnd.docker.distribution.manifest.list.v2+json"


def stored(document, tag=None):
    content = json.dumps(document).encode()
    digest = hashlib.sha256(content).hexdigest()
    Path("bundle/blobs/sha256", digest).write_bytes(content)
    descriptor = {"digest": f"sha256:{digest}", "size": len(content)}
    tags = {"annotations": {TAG: tag}} if tag else {}
    return descriptor | tags | {"mediaType": document.get("mediaType", "")}


def index_of(*entries, kind=OCI_INDEX):
    return {"schemaVersion": 2, "mediaType": kind, "manifests": list(entries)}


def test_an_image_is_found_under_inner_indices(dojo):
    digest = dojo.json(PACK)["digest"]
    image = Image("bundle")
    tagged = image.index["manifests"][0]
    own = {key: value for key, value in tagged.items() if key != "annotations"}
    attestation = stored(image.manifest | {"config": stored({}), "layers": []})
    absent = own | {"digest": "sha256:" + "0" * 64}

    def lay_out(*entries):
        Path("bundle/index.json").write_text(json.dumps(index_of(*entries)))

    for place, entries in [
        ("bundle", [stored(index_of(tagged))]),
        ("bundle", [stored(index_of(stored(index_of(own, own, kind=DOCKER_LIST))), "v1")]),
        ("bundle:v2", [stored(index_of(attestation), "v1"), stored(index_of(own), "v2")]),
        ("bundle", [stored(index_of(attestation, absent, own), "latest")]),
    ]:
        lay_out(*entries)
        assert dojo.json(f"deploy {place} --dry-run")["digest"] == digest
    assert "libtwice.so" in dojo.json("deploy bundle -o out")["files"]
    assert "other than one whole bundle" in dojo.error(PACK)
    lay_out(stored(index_of(attestation, absent)))
    assert "none of the images in its index is a bundle" in dojo.error("deploy bundle --dry-run")


def test_packing_keeps_whatever_else_is_in_the_folder(dojo):
    dojo(PACK)
    mine = {"notes.txt": b"mine", "blobs/sha256/mine": b"mine too"}
    for name, content in mine.items():
        Path("bundle", name).write_bytes(content)
    dojo(f"{PACK} --size N=8")
    dojo(f"{PACK}-afresh --size N=8")
    assert snapshot("bundle") == snapshot("bundle-afresh") | mine

    Path("bundle/index.json").write_text("mine")
    assert "--force" in dojo.error(PACK)
    dojo(f"{PACK} --size N=8 --force")
    assert snapshot("bundle") == snapshot("bundle-afresh") | mine


@pytest.mark.parametrize(("kind", "file"), [("ir", "twice.c"), ("source", "CMakeLists.txt")])
def test_a_deployed_file_that_the_user_has_replaced_is_theirs(dojo, kind, file):
    dojo(f"{PACK} --kind {kind}")
    for _ in range(2):
        dojo("deploy bundle -o out")
    Path("out", file).write_text("mine")
    before = snapshot("out")
    message = dojo.error("deploy bundle -o out")
    assert f"{file} would be lost" in message and "--force" in message
    assert snapshot("out") == before
    dojo("deploy bundle -o out --force")
    assert Path("out", file).read_text() != "mine"


def test_a_forced_deployment_keeps_what_is_not_in_its_way(dojo):
    dojo(PACK)
    Path("out").mkdir()
    Path("out/twice.h").write_text("mine")
    Path("out/main.c").write_text("mine")
    dojo("deploy bundle -o out --force")
    assert Path("out/twice.h").read_text() != Path("out/main.c").read_text() == "mine"

    Path("out/twice.c").write_text("mine")
    dojo(f"{PACK} --name other")
    dojo("deploy bundle -o out")
    assert Path("out/twice.c").read_text() == "mine" and not Path("out/twice.h").exists()

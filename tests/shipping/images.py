"""Reads and rewrites OCI image layouts, with no help from Dojo."""

import gzip
import hashlib
import io
import json
import tarfile
from pathlib import Path


def snapshot(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def tar_of(files, *more):
    """`more` are entries with no content."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
        for entry in more:
            tar.addfile(entry)
    return stream.getvalue()


class Image:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.index = json.loads((self.folder / "index.json").read_text())
        self.manifest = json.loads(self.blob(self.index["manifests"][0]).read_text())
        self.config = json.loads(self.blob(self.manifest["config"]).read_text())

    def blob(self, descriptor):
        return self.folder / "blobs" / descriptor["digest"].replace(":", "/")

    def files(self, layer=-1):
        with tarfile.open(self.blob(self.manifest["layers"][layer])) as tar:
            return {entry.name: tar.extractfile(entry).read() for entry in tar}

    def replace_last_layer(self, tar):
        self._store(self.manifest["layers"][-1], gzip.compress(tar, 1))
        self.save()

    def edit(self, change):
        """`change` gets the manifest of the bundle, and its files."""
        files = self.files()
        manifest = json.loads(files["dojo.json"])
        change(manifest, files)
        self.replace_last_layer(tar_of(files | {"dojo.json": json.dumps(manifest).encode()}))

    def save(self):
        self._store(self.manifest["config"], json.dumps(self.config).encode())
        self._store(self.index["manifests"][0], json.dumps(self.manifest).encode())
        (self.folder / "index.json").write_text(json.dumps(self.index))

    def _store(self, descriptor, content):
        descriptor.update(digest=f"sha256:{hashlib.sha256(content).hexdigest()}", size=len(content))
        self.blob(descriptor).write_bytes(content)

import json

import pytest

from refclass.app.store.folders import FORMAT, MANIFEST, Folder
from tests.app.store.records import fill, refused


@pytest.fixture
def folder(tmp_path):
    return fill(Folder(tmp_path / "versions" / "one", "version 1 of model 'heart'"))


@pytest.mark.parametrize("name", ["content.json", MANIFEST])
@pytest.mark.parametrize("content", [b"[1,2,4]", b"", None])
def test_a_changed_emptied_or_missing_file_is_named_as_damage(folder, name, content):
    (folder.path / name).unlink()
    if content is not None:
        (folder.path / name).write_bytes(content)
    with refused("damaged_files", "version 1 of model 'heart'"):
        folder.read("content.json", list)


def test_a_later_format_asks_for_an_upgrade(folder):
    (folder.path / MANIFEST).write_text(json.dumps({"format": FORMAT + 1, "sha256": {}}))
    with refused("format_too_new"):
        folder.read("content.json", list)


def test_an_open_file_outlives_its_folder(folder):
    with folder.open("content.json") as file:
        folder.remove()
        assert file.read() == b"[1,2,3]"

import shutil
import weakref

import pytest

from refclass.app.prediction.loaded import load
from refclass.app.schemas.errors import Damaged
from refclass.app.store.folders import Folder
from tests.harness import until


def test_a_deleted_version_stops_answering_at_once_and_leaves_memory(server, model, tmp_path):
    stored = next(server.data_dir.glob("versions/*/subgroups.json")).parent
    folder = Folder(shutil.copytree(stored, tmp_path / "version"), "a version")
    kept = weakref.ref(load(folder).model)
    assert load(folder).model is kept()
    folder.remove()
    with pytest.raises(Damaged):
        load(folder)
    until(lambda: kept() is None)

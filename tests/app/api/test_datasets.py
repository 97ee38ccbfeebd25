import hashlib

import pandas as pd
import pyreadstat
import pytest

from tests.cohort import PATIENT, cohort


def upload(server, content, status=201, filename="table.csv", **options):
    files = {"file": (filename, content)}
    return server.call("POST", "/datasets", status, files=files, data=options)


def test_an_upload_says_how_each_column_was_read(server):
    content = cohort().to_csv(index=False).encode()
    dataset = upload(server, content)
    assert (dataset["rows"], dataset["size"]) == (300, len(content))
    assert dataset["fingerprint"] == hashlib.sha256(content).hexdigest()
    assert [column["type"] for column in dataset["columns"]] == [
        "identifier",
        *["number"] * 3,
        *["category"] * 3,
    ]
    assert server.get(f"/datasets/{dataset['id']}") == dataset


def test_a_european_export_gives_the_same_model_as_the_clean_file(server, model):
    text = "Ward census\r\n" + cohort().to_csv(index=False, sep=";", decimal=",", na_rep="N/A")
    name = server.train(server.upload(text.encode("utf-16")), id_column="mrn")
    ours, clean = server.predict(name, PATIENT), server.predict(model, PATIENT)
    assert ours | {"model": None} == clean | {"model": None}


def test_a_file_with_no_header_needs_an_option_and_is_told_so(server):
    content = cohort().to_csv(index=False, header=False).encode()
    assert "header_row" in upload(server, content, 422)["detail"]
    assert upload(server, content, header_row=0)["rows"] == 300


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n3,4,5\n6,7\n", bytes(range(256))])
def test_a_refused_file_leaves_nothing_behind(server, dataset, content):
    before = set(server.data_dir.glob("datasets/*"))
    assert upload(server, content, 422)["detail"]
    assert set(server.data_dir.glob("datasets/*")) == before


def test_a_file_that_crashes_its_reader_is_refused_and_the_next_is_read(server, tmp_path):
    path, about = tmp_path / "ward.sav", {"variable_value_labels": {"a": {1: "u", 2: "v"}}}
    pyreadstat.write_sav(pd.DataFrame({"a": [1.0, 2, 3], "s": ["x", "yy", "z"]}), path, **about)
    content = path.read_bytes()
    damaged = content[:180] + b"\xff" + content[181:]  # the first variable's type
    assert upload(server, damaged, 422)["code"] == "unreadable_file"
    assert upload(server, content)["rows"] == 3


def test_a_misspelt_option_is_refused(server):
    assert upload(server, b"a,b\n1,2\n", 422, seperator=";")["errors"][0]["field"] == "seperator"


def test_a_files_name_never_becomes_a_path(server):
    dataset = upload(server, b"a,b\n1,2\n", filename="../../escaped.csv")
    assert not list(server.folder.rglob("*escaped*"))
    assert (server.data_dir / "datasets" / dataset["id"] / "original").read_bytes() == b"a,b\n1,2\n"


def test_deleting_a_dataset_removes_its_files_and_names_who_still_holds_its_rows(server):
    dataset = server.upload(cohort(60))
    name = server.train(dataset)
    answer = server.predict(name, PATIENT)
    scores = server.finish(server.post(f"/models/{name}/score", {"dataset_id": dataset}, 202))
    deletion = server.call("DELETE", f"/datasets/{dataset}")
    assert deletion["versions_holding_rows"] == [{"name": name, "version": 1}]
    assert not (server.data_dir / "datasets" / dataset).exists()
    assert not list(server.data_dir.glob(f"results/{scores['id']}*"))
    assert server.get(scores["result_url"], 404)["code"] == "result_deleted"
    server.get(f"/datasets/{dataset}", 404)
    assert server.predict(name, PATIENT) == answer


def test_an_upload_must_be_one_file(server):
    part = ("file", ("table.csv", b"a,b\n1,2\n"))
    assert server.call("POST", "/datasets", 422, files=[part, part])["code"] == "several_files"
    as_text = server.call("POST", "/datasets", 422, files={"file": (None, "table.csv")})
    assert "file=@table.csv" in as_text["detail"]

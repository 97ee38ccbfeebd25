import pandas as pd

from tests.cohort import cohort


def test_a_job_is_listed_shown_and_cancelled(shell, server, dataset):
    with server.holding_jobs():
        job_id = server.submit(dataset)["id"]
        assert shell.json("jobs", "cancel", job_id)["status"] == "cancelled"
    listed = shell.run("jobs", "--limit", 1)
    assert listed.stdout.splitlines()[1].split()[:3] == [job_id, "train", "cancelled"]
    assert "--limit" in listed.stderr
    assert job_id not in shell.text("jobs", "--status", "succeeded")
    assert shell.json("jobs", "show", job_id) == server.get(f"/jobs/{job_id}")
    assert "was cancelled" in shell.failure("jobs", "wait", job_id)


def test_waiting_fetches_the_result_of_a_job_that_another_client_began(shell, server, model):
    dataset = server.upload(cohort(30))
    scoring = server.post(f"/models/{model}/score", {"dataset_id": dataset}, 202)
    evaluating = server.post(f"/models/{model}/evaluate", {"dataset_id": dataset}, 202)
    listed = shell.json("jobs", "--model", model, "--kind", "score")
    assert listed[0]["id"] == scoring["id"]
    assert {(job["model"]["name"], job["kind"]) for job in listed} == {(model, "score")}
    shell.run("jobs", "wait", scoring["id"], "-o", "scores.csv")
    assert len(pd.read_csv(shell.folder / "scores.csv")) == 30
    assert "Of 30 patients" in shell.text("jobs", "wait", evaluating["id"])
    assert "Leave out -o" in shell.failure("jobs", "wait", evaluating["id"], "-o", "out.csv")

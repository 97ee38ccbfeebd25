from concurrent.futures import ThreadPoolExecutor

from tests.cohort import PATIENT, cohort
from tests.harness import until


def answering_version(server, name):
    return server.predict(name, PATIENT)["model"]["version"]


def test_a_later_version_waits_for_promotion_and_can_be_rolled_back(server, dataset):
    name = server.train(dataset)
    first = server.predict(name, PATIENT)
    server.train(dataset, name=name, sparsity=1)
    assert answering_version(server, name) == 1
    assert len(server.predict(name, PATIENT, version=2)["rule"]["terms"]) == 1
    server.call("PUT", f"/models/{name}/live", json={"version": 2})
    assert answering_version(server, name) == 2
    server.call("PUT", f"/models/{name}/live", json={"version": 1})
    assert server.predict(name, PATIENT) == first
    server.call("PUT", f"/models/{name}/live", 404, json={"version": 3})
    server.train(dataset, name=name, promote=True)
    assert answering_version(server, name) == 3


def test_the_live_version_cannot_be_deleted_from_under_the_others(server, dataset):
    name = server.train(dataset)
    server.train(dataset, name=name)
    problem = server.call("DELETE", f"/models/{name}", 409, params={"version": 1})
    assert problem["code"] == "version_is_live"
    server.call("DELETE", f"/models/{name}", 204, params={"version": 2})
    assert [entry["version"] for entry in server.get(f"/models/{name}")["versions"]] == [1]


def test_a_model_retrained_after_its_deletion_never_gives_the_old_answer(server, dataset):
    job = server.finish(server.submit(dataset))
    name = job["model"]["name"]
    assert server.predict(name, PATIENT)["prediction"] == "sick"
    server.call("DELETE", f"/models/{name}", 204)
    assert not list(server.data_dir.glob(f"versions/{job['id']}*"))
    server.predict(name, PATIENT, 404)
    opposite = cohort().replace({"outcome": {"sick": "well", "well": "sick"}})
    server.train(server.upload(opposite), name=name)
    answer = server.predict(name, PATIENT)
    assert (answer["model"]["version"], answer["prediction"]) == (2, "well")
    server.predict(name, PATIENT, 404, version=1)


def test_a_deletion_during_use_turns_answers_into_404s(server, dataset):
    name, statuses = server.train(dataset), []

    def ask(path):
        body = {"model": name, "patient": PATIENT}
        with server.client() as http:
            while True:
                reply = http.post(path, json=body) if path == "/predict" else http.get(path)
                statuses.append(reply.status_code)
                if reply.status_code != 200:
                    return

    with ThreadPoolExecutor(4) as threads:
        paths = ["/predict", "/predict", f"/models/{name}", f"/models/{name}/subgroups"]
        asking = threads.map(ask, paths)
        until(lambda: len(statuses) > 20)
        server.call("DELETE", f"/models/{name}", 204)
        list(asking)
    assert set(statuses) == {200, 404}


def test_pages_list_everything_once(server, dataset, model, robust_model):
    server.upload(cohort(30))
    for path, key in [("/models", "name"), ("/jobs", "id"), ("/datasets", "id")]:
        whole = [item[key] for item in server.get(path, limit=500)["items"]]
        pages = [server.get(path, limit=1)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(server.get(path, limit=1, cursor=cursor))
        assert [page["items"][0][key] for page in pages] == whole
        assert len(whole) > 1


def test_health_answers_under_its_short_name_and_to_head(server):
    assert server.get("/health") == server.get("/health/ready")
    for path in ("/health", "/health/live", "/health/ready"):
        assert server.http.head(path).status_code == 200

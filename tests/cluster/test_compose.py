"""The cluster's compose file, as far as it can be tested with no Docker engine."""

from pathlib import Path

import pytest
import yaml
from sqlalchemy import make_url

from refclass.app.store.database import READERS, WRITERS
from tests.deploy.compose import compose_config, run_compose_config
from tests.harness import ROOT

FILE = "docker-compose.cluster.yml"
SECRETS = {"REFCLASS_API_KEYS": "ops:admin:s3cret", "POSTGRES_PASSWORD": "p@ss:w/rd"}


@pytest.fixture(scope="module", params=[[FILE], ["docker-compose.yml", FILE]], ids="+".join)
def services(request):
    return compose_config(*request.param, **SECRETS)["services"]


def mounts(service):
    return {mount["target"]: mount for mount in service.get("volumes", [])}


def test_only_the_proxy_is_published_and_only_on_loopback(services):
    published = {name: it["ports"] for name, it in services.items() if it.get("ports")}
    assert list(published) == ["proxy"]
    assert [(port["host_ip"], port["target"]) for port in published["proxy"]] == [
        ("127.0.0.1", 8080)
    ]


def test_only_replicas_reach_both_the_proxy_and_dask_or_the_database(services):
    def reaches(name):
        own = set(services[name]["networks"])
        return {other for other, it in services.items() if own & set(it["networks"])} - {name}

    assert reaches("proxy") == reaches("postgres") == {"refclass"}
    assert reaches("scheduler") == {"refclass", "worker"}


def test_prometheus_has_a_network_with_the_replicas_alone_and_finds_them_by_name(services):
    assert [name for name, it in services.items() if "metrics" in it["networks"]] == ["refclass"]
    (job,) = yaml.safe_load((ROOT / "deploy/prometheus.yml").read_text())["scrape_configs"]
    (found,) = job["dns_sd_configs"]
    assert (
        f"http://{found['names'][0]}:{found['port']};" in (ROOT / "deploy/nginx.conf").read_text()
    )


def test_replicas_and_workers_share_the_one_container_services_data_folder(services):
    replicas, workers = mounts(services["refclass"])["/data"], mounts(services["worker"])["/data"]
    assert replicas["source"] == workers["source"] == "models_store"
    assert (replicas.get("read_only", False), workers["read_only"]) == (False, True)
    assert services["refclass"]["deploy"]["replicas"] == 2


def test_replicas_and_dask_are_built_alike_and_dask_gets_no_secret(services):
    assert services["refclass"]["build"]["args"] == {"EXTRAS": "cluster"}
    for name in ("scheduler", "worker"):
        assert services[name]["build"] == services["refclass"]["build"]
        assert not services[name].get("environment")


def test_replicas_find_the_database_and_the_scheduler_whatever_the_password(services):
    given, database = services["refclass"]["environment"], services["postgres"]["environment"]
    url = make_url(given["REFCLASS_DATABASE_URL"])
    assert url.host == "postgres"
    assert url.username == url.database == database["POSTGRES_USER"]
    assert given["PGPASSWORD"] == database["POSTGRES_PASSWORD"] == SECRETS["POSTGRES_PASSWORD"]
    assert given["REFCLASS_DASK_ADDRESS"] in services["worker"]["command"]


def test_the_database_takes_the_connections_of_eighty_replicas(services):
    allowed = int(services["postgres"]["command"][-1].removeprefix("max_connections="))
    assert allowed > 80 * (READERS + WRITERS)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_proxys_files_exist(scheme):
    proxy = compose_config(FILE, **SECRETS, REFCLASS_SCHEME=scheme)["services"]["proxy"]
    assert all(Path(mount["source"]).exists() for mount in proxy["volumes"])
    assert mounts(proxy)["/etc/nginx/listen.conf"]["source"] == str(ROOT / f"deploy/{scheme}.conf")


@pytest.mark.parametrize("absent", SECRETS)
def test_it_refuses_to_start_without_a_secret(absent):
    result = run_compose_config(FILE, **SECRETS | {absent: ""})
    assert result.returncode != 0
    assert absent in result.stderr

"""A wheel and a git URL, each installed outside the checkout, run the demo."""

import re
import signal
import sys
import venv

import httpx
import pytest

from tests.app.cli.shell import Demo
from tests.harness import PATIENCE, ROOT, program, run
from tests.packaging.libraries import lend_dependencies

USERS_PROGRAM = """
import app, core, refclass
model = refclass.RobustHalfspaceClassifier().fit([[x] for x in range(60)], [0] * 30 + [1] * 30)
print(app.OWNER, core.OWNER, *model.predict([[3], [57]]), *refclass.__path__)
"""


def wheel(folder):
    """`build` makes the wheel from the source archive, so that is tested too."""
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of its own has the files as they are now, less those that git ignores."""
    git, repository = program("git"), folder / "refclass.git"
    run(git, "init", "--bare", repository, cwd=folder)
    own = [git, "--git-dir", repository, "--work-tree", ROOT]
    settings = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=false",
    ]
    run(*own, "add", ".", cwd=ROOT)
    run(*own, *settings, "commit", "--message", "Take the working tree", cwd=ROOT)
    return f"git+{repository.as_uri()}"


def install(requirement, home):
    """Return the folder that holds the installed packages."""
    venv.create(home)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    run(*pip, "install", "--no-deps", requirement, cwd=home)
    (site,) = home.glob("lib/*/site-packages")
    return site


def files_of(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if "__pycache__" not in path.parts}


def source_files():
    inner = {f"{name}/{file}" for name in ("app", "core") for file in files_of(ROOT / name)}
    return files_of(ROOT / "refclass") | inner


@pytest.mark.parametrize("source", [wheel, git_url])
def test_one_name_is_installed_and_runs_the_demo_beside_a_users_app_and_core(source, tmp_path):
    home = tmp_path / "venv"
    site = install(source(tmp_path), home)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["refclass"]
    assert files_of(site / "refclass") == source_files()

    lend_dependencies(home)
    for name in ("app.py", "core.py"):
        (tmp_path / name).write_text("OWNER = 'user'")
    printed = run(home / "bin/python", "-E", "-c", USERS_PROGRAM, cwd=tmp_path)
    assert printed.split() == ["user", "user", "0", "1", str(site / "refclass")]

    with (
        Demo(tmp_path, home / "bin/refclass").serving() as demo,
        httpx.Client(base_url=demo.url, trust_env=False, timeout=PATIENCE) as http,
    ):
        assert "Reference class" in demo.output
        assert http.get("/models/breast-cancer").json()["live_version"] == 1  # so it has migrated
        for page in ("/", "/docs"):
            links = re.findall(r'(?:src|href)="([^"#]+)"', http.get(page).raise_for_status().text)
            assert any(link.endswith(".js") for link in links)
            for link in links:
                assert "//" not in link
                assert http.get(link).status_code == 200, link
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(PATIENCE) == 0, demo.output
    assert not list(demo.temporary.glob("refclass-demo-*"))

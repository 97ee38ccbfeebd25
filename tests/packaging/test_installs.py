"""A wheel and a git URL, each installed outside the checkout, run the demo.

To save time they borrow this environment's libraries. tests/deploy/test_image.py installs those
afresh, and so checks the list of dependencies.
"""

import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv

import httpx
import pytest

from tests.app.cli.shell import Demo
from tests.harness import PATIENCE, ROOT, need

PACKAGES = ("app", "core", "refclass")


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    """`build` makes the wheel from the source archive, so that is tested too."""
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of its own has the files as they are now, less those that git ignores."""
    git, repository = need(shutil.which("git"), "git"), folder / "refclass.git"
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
    # Python reads no .pth file in a folder added this way, so none can lead back to the checkout.
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return site


def files_of(root):
    found = (path for package in PACKAGES for path in (root / package).rglob("*") if path.is_file())
    return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_runs_the_demo_with_its_page_and_docs(source, tmp_path):
    home = tmp_path / "venv"
    site = install(source(tmp_path), home)
    assert files_of(site) == files_of(ROOT)
    where = "import app, core, refclass as r; print(*app.__path__, *core.__path__, *r.__path__)"
    found = run(home / "bin/python", "-I", "-c", where, cwd=home)
    assert found.split() == [str(site / package) for package in PACKAGES]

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

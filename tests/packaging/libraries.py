"""Lending this environment's libraries to another, which is far quicker than installing them."""

from importlib.metadata import distribution, distributions

from packaging.requirements import Requirement


def lend_dependencies(home):
    """Link what the refclass in this virtual environment declares, and nothing else.

    An import that pyproject.toml leaves out therefore fails, as it would for a user.
    """
    (site,) = home.glob("lib/*/site-packages")
    (installed,) = distributions(name="refclass", path=[str(site)])
    for library in _needed_by(installed, set(), seen=set()):
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(library.locate_file(name))


def _needed_by(package, extras, seen):
    for needed in map(Requirement, package.requires or ()):
        applies = not needed.marker or any(
            needed.marker.evaluate({"extra": extra}) for extra in {"", *extras}
        )
        if applies and (key := (needed.name, frozenset(needed.extras))) not in seen:
            seen.add(key)
            library = distribution(needed.name)
            assert needed.specifier.contains(library.version, prereleases=True), needed
            yield library
            yield from _needed_by(library, needed.extras, seen)

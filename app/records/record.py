"""One patient's resources, out of a Bundle or a prefetch, and what they say about a column."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError

from refclass.app.records.codes import canonical
from refclass.app.schemas.base import Cell
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.fhir import Bundle, Element, OperationOutcome

E = TypeVar("E", bound=Element)

MODIFIED = "has a modifier extension, which may change its meaning"
EARLIER_PAGES = {"previous", "prev"}
CUT_SHORT = ("incomplete", "too-costly", "timeout", "throttled", "suppressed", "forbidden")


@dataclass(frozen=True, slots=True)
class Listed:
    """A resource as it was sent. Only those that a column uses are validated."""

    resource: dict[str, Any]
    full_url: str | None
    place: str
    """Where it is in the request, for errors."""

    @property
    def kind(self) -> str:
        return str(self.resource.get("resourceType"))

    @property
    def address(self) -> str | None:
        """Return what a reference to it holds."""
        return f"{self.kind}/{self.resource['id']}" if self.resource.get("id") else self.full_url

    def read(self, shape: type[E]) -> E:
        try:
            return shape.model_validate(self.resource)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, (self.place, *fault["loc"])))
            message = f"This is not FHIR R4: {fault['msg']}."
            errors = (FieldError(where, message),)
            raise Invalid("invalid_record", f"{where}: {message}", errors) from None


@dataclass
class Listing:
    """The resources in which a column's value is sought."""

    resources: list[Listed] = field(default_factory=list)
    has_more: bool = False
    """Whether a further page follows."""
    has_gaps: bool = False
    """Whether an earlier page is left out, or the server warned of the search."""
    is_search: bool = False

    @property
    def complete(self) -> bool:
        return not (self.has_more or self.has_gaps)

    def coded(self, kind: str, codes: Sequence[str]) -> list[Listed]:
        """Return the resources that have one of these codes, or a component that has.

        A code with nothing before its bar is sought in every system.
        """
        if not self._by_code:
            for at, listed in enumerate(self.resources):
                for token in _tokens(listed.resource):
                    self._by_code[listed.kind, token].append(at)
        found = {at for code in codes for at in self._by_code.get((kind, canonical(code)), ())}
        return [self.resources[at] for at in sorted(found)]

    def __post_init__(self) -> None:
        self._by_code: defaultdict[tuple[str, str], list[int]] = defaultdict(list)


@dataclass(frozen=True)
class Record:
    patient: Listed | None
    listings: Mapping[str, Listing]
    """By the name of the column."""


@dataclass(frozen=True, slots=True)
class Reading:
    value: Cell | None
    origin: str
    """Where the value came from, or why there is none."""
    date: str | None = None
    resource: Listed | None = None
    doubts: tuple[tuple[str, str], ...] = ()
    """Warnings' codes, each with the words that follow the column's name."""


def unusable(code: str, reason: str) -> Reading:
    """Return a missing value, with a warning that gives the reason."""
    return Reading(None, reason, doubts=((code, f"is taken as missing: {reason}."),))


def unpack(bundle: Bundle, place: str) -> Listing:
    """Return a Bundle's resources, with those of the Bundles in it, as a batch's reply has."""
    entries = bundle.entry or []
    listing, matches = Listing(), 0
    for at, entry in enumerate(entries):
        if entry.response and not entry.response.status.startswith("2"):
            listing.has_gaps = True
        if entry.resource is None:
            continue
        listed = Listed(entry.resource, entry.full_url, f"{place}.entry.{at}.resource")
        if listed.kind == "OperationOutcome":
            listing.has_gaps |= _reports_failure(listed.read(OperationOutcome))
            continue
        matches += 1
        if listed.kind == "Bundle":
            inner = unpack(listed.read(Bundle), listed.place)
            listing.resources += inner.resources
            listing.has_more |= inner.has_more
            listing.has_gaps |= inner.has_gaps
        else:
            listing.resources.append(listed)
    links = {link.relation for link in bundle.link or ()}
    listing.has_more |= "next" in links or (bundle.total or 0) > matches
    listing.has_gaps |= bool(links & EARLIER_PAGES)
    return listing


def _reports_failure(outcome: OperationOutcome) -> bool:
    """A server that withholds results, or ignores a parameter, often only warns."""
    return any(i.severity != "information" or i.code in CUT_SHORT for i in outcome.issue)


def _tokens(resource: Mapping[str, Any]) -> Iterator[str]:
    for part in (resource, *_objects(resource.get("component"))):
        for concept in _objects(part.get("code")):
            for coding in _objects(concept.get("coding")):
                yield canonical(f"{coding.get('system')}|{coding.get('code')}")
                yield f"|{coding.get('code')}"


def _objects(value: Any) -> list[dict[str, Any]]:
    """Whatever its shape, an element with a wanted code is found, and validation then judges it."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]

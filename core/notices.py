"""What the product tells its user: refusals and warnings. Neither may quote a patient's value."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, Self


@dataclass(frozen=True)
class Part:
    """A piece of a message: plain words, or a fact that a reader may word in its own way."""

    kind: str
    """`text`, `column`, `count`, `line`, `option` or `route`. Later releases may add kinds."""
    text: str
    """As the API words it. All the parts' texts together are the message."""
    name: str | None = None
    """The column, the option or the route. For a count, what is counted, in the plural."""
    value: float | None = None
    """The count, the line's number, or the value that is advised for the option."""


class Message(str):
    """A sentence in the API's words, which keeps the facts that it was made from."""

    parts: tuple[Part, ...]

    @classmethod
    def of(cls, parts: Iterable[Part]) -> Self:
        kept = tuple(part for part in parts if part.text)
        message = cls("".join(part.text for part in kept))
        message.parts = kept
        return message


def say(template: str, **facts: object) -> Message:
    """Fill a template's braces with facts, other messages or plain values.

    The template is a constant: users' text goes in as a value, so its braces stay text.
    """
    parts: list[Part] = []
    for words, name, style, _ in Formatter().parse(template):
        parts.append(Part("text", words))
        if name is not None:
            fact = facts[name]
            parts += _parts(fact if isinstance(fact, Part | Message) else format(fact, style or ""))
    return Message.of(parts)


def joined(pieces: Iterable[str | Part], between: str = " ") -> Message:
    """Return what `between.join` would, with the facts kept."""
    parts = [part for piece in pieces for part in (Part("text", between), *_parts(piece))]
    return Message.of(parts[1:])


def quoted(name: str) -> Part:
    return Part("column", f"'{name}'", name)


def counted(number: int, one: str = "", many: str | None = None) -> Part:
    """A number of patients, rows or cells. Give the verb too, as in "row has" and "rows have"."""
    many = many or (one and f"{one}s")
    return Part("count", f"{number:,} {one if number == 1 else many}".rstrip(), many, int(number))


def on_line(number: int, clause: str = "line {}") -> Part:
    """A pointer to a row of a file. A report drops it, so give all of the clause that it needs."""
    return Part("line", clause.format(f"{number:,}"), value=int(number))


def option(name: str, value: float | None = None) -> Part:
    """A field of a request, which is a flag in a terminal and a control on the page."""
    return Part("option", name if value is None else f"{name}={value:g}", name, value)


def route(name: str) -> Part:
    """Such as "GET /models", which is a command in a terminal and a screen on the page."""
    return Part("route", name, name)


def parts_of(message: str) -> tuple[Part, ...]:
    """Return a message's parts. Plain text, such as an earlier release stored, has none."""
    return message.parts if isinstance(message, Message) else ()


def worded(notice: Mapping[str, Any], reader: Callable[[Part], str]) -> str:
    """Return a warning or a refusal, as the API gives it, in one reader's words."""
    parts = (Part(**part) for part in notice.get("parts") or ())
    return "".join(map(reader, parts)) or notice.get("message") or notice["detail"]


def _parts(piece: str | Part) -> tuple[Part, ...]:
    return (piece,) if isinstance(piece, Part) else parts_of(piece) or (Part("text", piece),)


@dataclass(frozen=True)
class Worded:
    """A record with a `message`, whose facts go with it into JSON and come back with it."""

    parts: tuple[Part, ...] = field(default=(), kw_only=True, compare=False, repr=False)
    """The message as words and facts, to word it in another way. Empty if it is plain text."""

    def __post_init__(self) -> None:
        message: str = vars(self)["message"]
        if isinstance(message, Message):
            object.__setattr__(self, "parts", message.parts)
        elif self.parts and (again := Message.of(self.parts)) == message:
            object.__setattr__(self, "message", again)
        else:
            object.__setattr__(self, "parts", ())


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)
        self.code, self.message, self.field = code, message, field
        self._faults: tuple[InputError, ...] = ()

    @classmethod
    def of_all(cls, faults: Sequence["InputError"]) -> "InputError":
        """Return one refusal with every message, and the code and the field of the first."""
        error = cls(faults[0].code, joined(fault.message for fault in faults), faults[0].field)
        error._faults = tuple(faults)
        return error

    @property
    def faults(self) -> tuple["InputError", ...]:
        """A refusal for each bad field."""
        return self._faults or (self,)

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Notice(Worded):
    """A warning: the result stands, but read it with this in mind."""

    code: str
    """What kind of warning this is. Later releases may add codes."""
    message: str
    """What to be wary of, in words."""
    feature: str | None = None
    """The column it concerns, if it concerns one."""


def unknown_column(name: str, known: Iterable[str], field: str) -> InputError:
    """Return the refusal of a column name, with the nearest known one."""
    by_lowercase = {one.lower(): one for one in known}
    shown = name[:80]
    nearest = difflib.get_close_matches(shown.lower(), by_lowercase, n=1, cutoff=0)
    hint = f" The nearest known one is '{by_lowercase[nearest[0]]}'." if nearest else ""
    return InputError("unknown_column", f"There is no column '{shown}'.{hint}", field)

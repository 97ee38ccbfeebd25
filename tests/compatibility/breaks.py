"""Finding the changes to an OpenAPI document that could break a client of the old one."""

import math

UPPER = ("maxLength", "maxItems", "maxProperties")
LOWER = ("minLength", "minItems", "minProperties")


def breaks(old, new):
    """Return a sentence for each break."""
    found = []
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            now = new["paths"].get(path, {}).get(method)
            reasons = _operation(was, now, old, new) if now else ["is gone"]
            found += [f"{method.upper()} {path} {reason}" for reason in reasons]
    return found


def _operation(was, now, old, new):
    for name in ("operationId", "tags", "security"):
        if was.get(name) != now.get(name):
            yield f"has another {name}"
    requests, replies = _Fit(old, new), _Fit(new, old)
    yield from requests.faults(_inputs(was), _inputs(now), "request")
    for status, reply in was["responses"].items():
        for media, content in reply.get("content", {}).items():
            given = now["responses"].get(status, {}).get("content", {}).get(media)
            if given is None:
                yield f"no longer answers {status} as {media}"
            else:
                yield from replies.faults(given["schema"], content["schema"], f"reply {status}")


def _inputs(operation):
    """Return the parameters and the body as the schema of one object."""
    body = operation.get("requestBody", {})
    parts = {part["name"]: part for part in operation.get("parameters", ())}
    parts |= {media: body | content for media, content in body.get("content", {}).items()}
    return {
        "properties": {name: part["schema"] for name, part in parts.items()},
        "required": [name for name, part in parts.items() if part.get("required")],
        "additionalProperties": False,
    }


class _Fit:
    """Whether the receiver's schema admits all that the sender's does."""

    def __init__(self, sender, receiver):
        self._sender, self._receiver = sender, receiver

    def faults(self, sent, taken, where):
        if taken is True or sent is False:
            return []
        if taken is False:
            return [f"{where}: is refused"]
        sent = {} if sent is True else sent
        if "$ref" in sent and sent["$ref"] != taken.get("$ref", sent["$ref"]):
            return [f"{where}: its type, a class in generated clients, has another name"]
        sent, taken = _resolved(sent, self._sender), _resolved(taken, self._receiver)
        if sent.get("default") != taken.get("default", sent.get("default")):
            return [f"{where}: has another default"]
        if "anyOf" in sent:
            taken = {word: said for word, said in taken.items() if word != "default"}
            return [fault for one in sent["anyOf"] for fault in self.faults(one, taken, where)]
        if "anyOf" in taken:
            return min((self.faults(sent, one, where) for one in taken["anyOf"]), key=len)
        faults = [f"{where}: `{word}` does not fit" for word in _misfits(sent, taken)]
        return faults + list(self._parts(sent, taken, where))

    def _parts(self, sent, taken, where):
        for name in set(taken.get("required", ())) - set(sent.get("required", ())):
            yield f"{where}.{name}: is needed, but may be absent"
        for name, part in sent.get("properties", {}).items():
            other = taken.get("properties", {}).get(name, taken.get("additionalProperties", True))
            yield from self.faults(part, other, f"{where}.{name}")
        for word in ("items", "additionalProperties"):
            yield from self.faults(sent.get(word, True), taken.get(word, True), f"{where}.*")


def _resolved(schema, document):
    name = schema.get("$ref", "").rpartition("/")[2]
    return document["components"]["schemas"][name] if name else schema


def _misfits(sent, taken):
    for word in ("type", "pattern", "format", "const"):
        pair = sent.get(word), taken.get(word)
        if word in taken and pair[0] != pair[1] and pair != ("integer", "number"):
            yield word
    if "enum" in taken and not set(sent.get("enum", [object()])) <= set(taken["enum"]):
        yield "enum"
    yield from (word for word in UPPER if sent.get(word, math.inf) > taken.get(word, math.inf))
    yield from (word for word in LOWER if sent.get(word, -math.inf) < taken.get(word, -math.inf))
    for word, sign in (("maximum", 1), ("minimum", -1)):
        if _reach(sent, word, sign) > _reach(taken, word, sign):
            yield word


def _reach(schema, word, sign):
    """Return how far a number may go on one side, and whether it may lie on that bound."""
    exclusive = sign * schema.get(f"exclusive{word.title()}", sign * math.inf), False
    return min((sign * schema.get(word, sign * math.inf), True), exclusive)

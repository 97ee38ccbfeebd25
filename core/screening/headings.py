import re


def heading_words(name: str) -> str:
    return " ".join(
        re.findall(r"[^\W\d_]+|\d+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name))
    ).casefold()

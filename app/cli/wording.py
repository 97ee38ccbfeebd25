"""The service names its fields and routes. The same things have other names here."""

import re

_ROUTES = {
    "GET /models": "`refclass models`",
    "GET /jobs": "`refclass jobs`",
    "POST /train": "`refclass train`",
    "the id that POST /datasets returned": "an id that `refclass datasets` lists",
}
# Only fields that are no ordinary words; a name in quotes is a user's column.
_FIELDS = (
    "class_terms|decision_threshold|failure_probability|group_column|header_row|id_column|"
    "keep_ragged|list_rows|max_noise_rate|min_sensitivity|positive_label|report_by|step_size"
)
_SPOKEN_OF = re.compile(rf"(?<!\w)'[^']*'|\b(?P<field>{_FIELDS})\b|{'|'.join(_ROUTES)}")


def for_the_command_line(message: str) -> str:
    def rename(found: re.Match[str]) -> str:
        if found["field"]:
            return f"--{found['field'].replace('_', '-')}"
        return _ROUTES.get(found[0], found[0])

    return _SPOKEN_OF.sub(rename, message)

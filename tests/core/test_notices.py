import pickle
from dataclasses import asdict, replace

from pydantic import TypeAdapter

from refclass.core.notices import (
    InputError,
    Notice,
    counted,
    joined,
    on_line,
    option,
    quoted,
    say,
    worded,
)

MESSAGE = say(
    "{rows} no {name}{first}. See {option}.",
    rows=counted(1, "row has", "rows have"),
    name=quoted("{age}"),
    first=on_line(1200, ", first on line {}"),
    option=option("missing_values"),
)
SAID = "1 row has no '{age}', first on line 1,200. See missing_values."


def kinds(message):
    return [part.kind for part in message.parts if part.kind != "text"]


def test_a_message_reads_as_the_api_words_it_and_a_users_braces_stay_text():
    assert MESSAGE == SAID
    assert kinds(MESSAGE) == ["count", "column", "line", "option"]


def test_facts_outlast_json_a_pickle_and_being_quoted():
    adapter = TypeAdapter(Notice)
    stored = adapter.validate_json(adapter.dump_json(Notice("code", MESSAGE)))
    sent = pickle.loads(pickle.dumps(InputError("code", MESSAGE)))
    for message in (stored.message, sent.message):
        assert kinds(joined(["Before.", say("Then: {said}", said=message)])) == kinds(MESSAGE)


def test_a_reader_words_the_facts_and_a_stored_message_shows_as_it_is():
    def reader(part):
        return {"line": "", "option": "--missing"}.get(part.kind, part.text)

    assert worded(asdict(Notice("code", MESSAGE)), reader) == "1 row has no '{age}'. See --missing."
    assert worded({"code": "code", "message": SAID}, reader) == SAID


def test_a_notice_with_another_message_drops_the_old_facts():
    assert replace(Notice("code", MESSAGE), message="Other words.").parts == ()

"""From a record to a patient. Expected values are worked by hand."""

from contextlib import suppress
from datetime import UTC, datetime
from itertools import permutations

import pytest
from pydantic import ValidationError

from refclass.app.records.filling import fill, from_bundle
from refclass.app.records.prefetch import from_prefetch, templates
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.fhir import Bundle
from refclass.app.schemas.hooks import Hook
from tests.app.records import charts
from tests.app.records.charts import HOOK, SNOMED, bundle, coded, condition, quantity

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
NEXT_PAGE = [{"relation": "next", "url": "Condition?page=2"}]


def person(**more):
    return charts.person(birthDate="1960-01-01") | more


def observation(value=1.9, when="2026-03-08", **more):
    return charts.observation(value, when, **more)


def timed(*events):
    return {"effectiveDateTime": None, "effectiveTiming": {"event": list(events)}}


def filled(record, hook=HOOK):
    checked = Hook.model_validate(hook)
    return fill(checked, from_bundle(checked, Bundle.model_validate(record)), NOW)


def read(column, *resources, source=(), patient=None, **more):
    """Return a column's value, and the codes of the warnings."""
    hook = {"title": "T", "columns": {column: HOOK["columns"][column] | dict(source)}}
    found = filled(bundle(patient or person(), *resources, **more), hook)
    return found.patient[column], [warning.code for warning in found.warnings]


def test_the_newest_observation_that_stands_is_taken_in_any_order():
    found = [
        observation(1, "2026-03-01"),
        observation(2, "2026-03-05", status="amended"),
        observation(3, "2026-03-07", status="cancelled"),
        observation(4, "2026-03-08", status="entered-in-error"),
    ]
    assert all(read("creatinine", *order) == (2, []) for order in permutations(found))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"when": "2026-03-09T01:00:00+09:00"}, {"when": "2026-03-08T20:00:00-05:00"}),
        ({"when": "2026-02"}, {"when": "2026-03-02"}),
        ({"when": "2026-03-08T23:59:58Z"}, {"when": "2026-03-08T23:59:60Z"}),
        ({}, {"effectiveDateTime": None, "effectiveInstant": "2026-03-09T08:00:00.123Z"}),
        ({}, {"effectiveDateTime": None, "effectivePeriod": {"start": "2026-03-09"}}),
        ({}, {"effectiveDateTime": None, "issued": "2026-03-09T08:00:00Z"}),
        ({"issued": "2026-03-08T09:00:00Z"}, {"issued": "2026-03-08T10:00:00Z"}),
        ({}, {"status": "corrected"}),
        ({"status": "preliminary"}, {}),
        ({}, timed("2026-03-09", "2026-03-01")),
        (timed("2026-03-01") | {"issued": "2026-03-09T08:00:00Z"}, {}),
        ({}, {"when": "2026-03-10T12:05:00Z"}),
        ({}, {"when": "2026-03-11T01:00:00"}),
    ],
)
def test_dates_of_every_form_are_compared_as_times(older, newer):
    pair = [observation(9, id="z", **older), observation(2, id="a", **newer)]
    assert [read("creatinine", *order) for order in permutations(pair)] == [(2, [])] * 2


@pytest.mark.parametrize(
    ("when", "is_used"),
    [
        ("2026-02-08T12:00:00Z", True),
        ("2026-02-08T12:00:00+01:00", False),
        ("2026-02-08", True),
        ("2026-02-07", False),
        ("2026-03", True),
        ("2026-02", False),
        ("2026", False),
        ("2026-02-30", False),
        ("0001-01-01T00:00:00+14:00", False),
    ],
)
def test_an_observation_must_surely_be_within_its_age_limit(when, is_used):
    expected = (1.9, []) if is_used else (None, ["stale_observation"])
    assert read("creatinine", observation(when=when)) == expected


def test_an_undated_observation_is_used_only_with_no_age_limit_and_a_warning():
    undated = observation(effectiveDateTime=None)
    assert read("creatinine", undated) == (None, ["stale_observation"])
    assert read("creatinine", undated, source={"max_age_days": 73000}) == (
        1.9,
        ["undated_observation"],
    )


@pytest.mark.parametrize("unset", [{}, {"max_age_days": None}])
def test_a_hook_that_sets_no_age_limit_takes_results_of_two_years(unset):
    source = {"source": "observation", "codes": ["http://loinc.org|2160-0"]} | unset
    hook = {"title": "T", "columns": {"x": source | {"units": [{"unit": "mg/dL"}]}}}
    days = ("2024-03-10", "2024-03-09", "1985-03-01")
    found = [filled(bundle(person(), observation(when=day)), hook).patient["x"] for day in days]
    assert found == [1.9, None, None]


def test_a_result_about_the_fetus_is_not_the_patients():
    fetal = observation(7, "2026-03-09", focus=[{"reference": "RelatedPerson/fetus"}])
    assert read("creatinine", fetal) == (None, ["not_the_patients"])
    assert read("creatinine", fetal, observation()) == (1.9, [])


def test_what_has_a_modifier_extension_is_unknown():
    modified = {"modifierExtension": [{"url": "urn:local:negated", "valueBoolean": True}]}
    panel = charts.pressure(when="2026-03-01")
    panel["component"][1] |= modified
    found = [
        read("creatinine", observation(when="2026-03-01"), observation(**modified)),
        read("pressure", panel),
        read("ward", condition(**modified)),
        read("age", patient=person(**modified)),
    ]
    assert found == [(None, ["unknown_modifier"])] * 4
    assert read("ward", condition(**modified), condition()) == ("icu", [])


def test_a_preliminary_result_is_used_with_a_warning():
    assert read("creatinine", observation(status="preliminary")) == (1.9, ["preliminary_result"])


@pytest.mark.parametrize(
    "newer",
    [
        observation(None, "2026-03-09"),
        observation(7, "2027-01-01"),
        observation(7, "2026-03-11T01:00:00Z"),
    ],
)
def test_an_observation_with_no_result_or_in_the_future_is_passed_over_aloud(newer):
    assert read("creatinine", observation(), newer) == (1.9, ["observation_passed_over"])
    assert read("creatinine", newer) == (None, ["observation_passed_over"])


def test_two_results_at_one_time_give_one_value_in_either_order_and_a_warning():
    pair = [observation(1, id="a"), observation(2, id="b")]
    assert all(read("creatinine", *o) == (2, ["observations_differ"]) for o in permutations(pair))


@pytest.mark.parametrize("vague", ["2026", "2026-03", "2026-03-08"])
def test_another_result_whose_partial_date_may_be_the_newer_is_warned_of(vague):
    exact = observation(2, "2026-03-08T09:00:00Z")
    assert read("creatinine", exact, observation(1, vague)) == (2, ["observations_differ"])
    assert read("creatinine", exact, observation(2, vague)) == (2, [])


def test_blood_pressure_is_found_in_its_panel_and_the_panel_is_prefetched():
    panel = charts.pressure(141, when="2026-03-01")
    assert read("pressure", panel) == (141, [])
    with_panel = {"codes": ["http://loinc.org|85354-9", "http://loinc.org|8480-6"]}
    assert read("pressure", panel, source=with_panel) == (141, [])
    queries = templates(Hook.model_validate(HOOK))
    assert sum("http://loinc.org|85354-9" in query for query in queries.values()) == 1


def test_plain_searches_have_no_sort_and_no_conditions_code_and_are_filtered_here():
    hook = Hook.model_validate(HOOK | {"plain_searches": True})
    asked = templates(hook)
    assert not any("_sort" in query for query in asked.values())
    assert asked["conditions"] == "Condition?patient={{context.patientId}}"
    other = condition(code=coded("38341003", SNOMED))
    for listed, ward in (([other], "medical"), ([other, condition()], "icu")):
        sent = charts.call(asked, [person(), *listed])["prefetch"]
        assert fill(hook, from_prefetch(hook, sent, "p1"), NOW).patient["ward"] == ward


def test_a_server_that_files_a_code_under_its_systems_oid_is_asked_for_that_too():
    hook = Hook.model_validate(HOOK)
    resources = [
        person(),
        observation() | {"code": coded("2160-0", "urn:oid:2.16.840.1.113883.6.1")},
        condition(code=coded(charts.SEPSIS, "urn:oid:2.16.840.1.113883.6.96")),
    ]
    sent = charts.call(templates(hook), resources)["prefetch"]
    found = fill(hook, from_prefetch(hook, sent, "p1"), NOW).patient
    assert (found["creatinine"], found["ward"]) == (1.9, "icu")


def test_a_changed_query_has_another_key_and_odd_codes_stay_one_code():
    def asked(code):
        ward = HOOK["columns"]["ward"] | {"codes": [code]}
        return templates(Hook.model_validate({"title": "T", "columns": {"病棟": ward}}))

    one, other = asked("urn:local|a"), asked("urn:local|a,b&c={{x}}")
    assert one.keys() & other.keys() == {"patient"}
    assert [*other.values()][1].endswith("&code=urn:local|a%5C%2Cb%26c%3D%7B%7Bx%7D%7D")


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (quantity(25, "mg/L"), (2.5, [])),
        (quantity(0, "mg/dL"), (0, [])),
        ({"value": 2, "unit": "mg/dL"}, (2, [])),
        ({"value": 2, "unit": "mg/dL", "system": "urn:local", "code": "17"}, (2, [])),
        (quantity(2, "mg/dl", unit="mg/dL"), (2, [])),
        (quantity(25, "mg/l"), (2.5, [])),
        (quantity(168, "umol/L"), (None, ["unknown_unit"])),
        (quantity(168, "umol/L", unit="mg/dL"), (None, ["unknown_unit"])),
        (quantity(2, "Mg/dL"), (None, ["unknown_unit"])),
        ({"value": 2}, (None, ["unknown_unit"])),
        (quantity(2, "mg/L", comparator="<"), (0.2, ["read_as_bound"])),
        (quantity(float("inf"), "mg/L"), (None, ["unknown_answer"])),
    ],
)
def test_only_a_listed_unit_is_converted_and_an_older_value_does_not_stand_in(result, expected):
    older = observation(5, "2026-03-01")
    assert read("creatinine", older, observation(valueQuantity=result)) == expected


def test_an_offset_is_added_after_the_factor():
    units = {"units": [{"unit": "[degF]", "factor": 5 / 9, "offset": -160 / 9}]}
    assert read("creatinine", observation(212, unit="[degF]"), source=units)[0] == pytest.approx(
        100
    )


@pytest.mark.parametrize(
    ("result", "value"),
    [
        ({"valueInteger": 3}, 3),
        ({"valueQuantity": quantity(4, "{score}")}, 4),
        ({"valueQuantity": quantity(4, "mg")}, None),
    ],
)
def test_with_no_units_listed_only_a_number_with_no_unit_is_taken(result, value):
    assert read("creatinine", observation(None, **result), source={"units": []})[0] == value


@pytest.mark.parametrize(
    ("result", "value"),
    [
        ({"valueCodeableConcept": coded("77176002", SNOMED)}, "smoker"),
        ({"valueCodeableConcept": coded("77176002", "urn:other")}, None),
        ({"valueCodeableConcept": coded("77176002", f"{SNOMED}/731000124108")}, "smoker"),
        ({"valueCodeableConcept": coded("LA18978-9")}, "never"),
        ({"valueBoolean": False}, "never"),
        ({"valueString": " Quit "}, "former"),
        ({"valueRange": {"low": {"value": 1}}}, None),
        ({"valueInteger": 1}, None),
    ],
)
def test_an_answer_is_read_by_the_hooks_levels(result, value):
    levels = {f"{SNOMED}|77176002": "smoker", "false": "never", "Quit": "former"}
    levels["LA18978-9"] = "never"
    found = read("creatinine", observation(None, **result), source={"units": [], "levels": levels})
    assert found == (value, [] if value else ["unknown_answer"])


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([], "medical"),
        ([condition()], "icu"),
        ([condition(None)], "icu"),
        ([condition("resolved")], "medical"),
        ([condition("remission")], "medical"),
        ([condition("active", "refuted")], "medical"),
        ([condition(None, "entered-in-error")], "medical"),
        ([condition(None, abatementDateTime="2020")], "medical"),
        ([condition(None, abatementDateTime="2030-01-01")], "icu"),
        ([condition(verificationStatus={"text": "Entered in Error"})], "medical"),
        ([condition(clinicalStatus={"coding": [{"code": "7", "display": "Resolved"}]})], "medical"),
        ([condition("recurrence", abatementDateTime="2020")], "icu"),
        ([condition("resolved"), condition()], "icu"),
        ([condition(code=coded(charts.SEPSIS, "https://snomed.info/sct/"))], "icu"),
        ([condition(code=coded("38341003", SNOMED))], "medical"),
    ],
)
def test_a_condition_is_present_unless_it_is_over_or_refuted(listed, expected):
    assert read("ward", *listed) == (expected, [])


def test_an_answer_that_the_hook_lacks_is_shown_as_the_record_had_it():
    source = HOOK["columns"]["creatinine"] | {"units": [], "levels": {"yes": 1}}
    record = bundle(person(), observation(None, valueCodeableConcept=coded("LA33-6")))
    (warning,) = filled(record, {"title": "T", "columns": {"x": source}}).warnings
    assert "'http://loinc.org|LA33-6'" in warning.message


def test_a_code_in_the_wrong_system_cannot_show_that_a_condition_is_absent():
    unknown = (None, ["unknown_code_system"])
    assert read("ward", condition(code=coded(charts.SEPSIS, "urn:other"))) == unknown
    assert read("ward", source={"codes": [f"{SNOMED}|I10"]}) == unknown


@pytest.mark.parametrize(
    ("severity", "code", "ward"),
    [
        ("warning", "processing", None),
        ("information", "suppressed", None),
        ("information", "informational", "medical"),
    ],
)
def test_an_empty_search_with_a_warning_leaves_a_condition_unknown(severity, code, ward):
    outcome = {"resourceType": "OperationOutcome", "issue": [{"severity": severity, "code": code}]}
    assert read("ward", outcome, total=0)[0] == ward


def test_a_provisional_condition_is_present_with_a_warning():
    assert read("ward", condition("active", "provisional")) == ("icu", ["unconfirmed_condition"])


def test_a_part_of_a_list_can_show_a_condition_but_not_its_absence():
    unknown = (None, ["incomplete_record"])
    failure = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "x"}]}
    assert read("ward", condition(), link=NEXT_PAGE) == ("icu", [])
    assert read("ward", condition("resolved"), link=NEXT_PAGE) == unknown
    assert read("ward", total=40) == unknown
    assert read("ward", failure) == unknown
    assert read("ward", bundle(link=NEXT_PAGE)) == unknown


def test_a_page_of_observations_is_doubted_unless_it_opens_a_search_sorted_newest_first():
    hook = Hook.model_validate(HOOK | {"columns": {"creatinine": HOOK["columns"]["creatinine"]}})

    def doubts(*resources, link=NEXT_PAGE):
        sent = dict(zip(templates(hook), [person(), bundle(*resources, link=link)], strict=True))
        found = fill(hook, from_prefetch(hook, sent, "p1"), NOW)
        assert found.patient == {"creatinine": 2}
        return [warning.code for warning in found.warnings]

    new, old = observation(2), observation(1, "2026-03-01")
    failure = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "x"}]}
    assert doubts(new, old) == []
    assert doubts(old, new) == doubts(new, old, failure) == ["incomplete_record"]
    assert doubts(new, old, link=[{"relation": "previous"}]) == ["incomplete_record"]
    assert read("creatinine", new, old, link=NEXT_PAGE) == (2, ["incomplete_record"])


@pytest.mark.parametrize(
    ("born", "unit", "expected"),
    [
        ("1960-03-10", "years", (66, [])),
        ("1960-03-11", "years", (65, [])),
        ("1960-02", "years", (66, [])),
        ("1960", "years", (65, ["partial_birth_date"])),
        ("2025-12-11", "months", (2, [])),
        ("2026-03-01", "days", (9, [])),
        ("2030-01-01", "years", (None, ["unusable_birth_date"])),
        ("1960-00", "years", (None, ["unusable_birth_date"])),
        (None, "years", (None, [])),
    ],
)
def test_age_is_in_completed_units(born, unit, expected):
    assert read("age", patient=person(birthDate=born), source={"unit": unit}) == expected


def test_an_unlisted_gender_and_a_death_are_warned_of():
    patient = person(gender="other", deceasedBoolean=True)
    assert read("sex", patient=patient) == (None, ["patient_deceased", "unknown_answer"])


def by_number(number):
    return {"reference": f"Patient?identifier=urn:mrn|{number}"}


def linked(kind, other):
    return [{"type": kind, "other": {"reference": f"Patient/{other}"}}]


def test_of_merged_records_the_one_in_use_gives_the_age_in_any_order():
    records = [
        person(birthDate="1999-01-01", link=linked("replaced-by", "p2")),
        person(id="p2", birthDate="1998-01-01", link=linked("replaced-by", "p3")),
        person(id="p3"),
    ]
    for order in permutations(records):
        found = filled(bundle(*order, observation())).patient
        assert (found["age"], found["creatinine"]) == (66, 1.9)


def test_a_call_may_name_a_patient_by_the_id_from_before_a_merge():
    hook = Hook.model_validate(HOOK)
    resources = [person(id="new", link=linked("replaces", "p1")), observation()]
    sent = charts.call(templates(hook), resources)["prefetch"]
    assert fill(hook, from_prefetch(hook, sent, "p1"), NOW).patient["creatinine"] == 1.9
    with pytest.raises(Invalid, match="somebody other"):
        from_prefetch(hook, sent, "p2")


def about(subject, url="https://a.example/fhir/Patient/p1"):
    record = bundle(
        person(identifier=[{"system": "urn:mrn", "value": "7"}]), observation(subject=subject)
    )
    record["entry"][0]["fullUrl"] = url
    return record


@pytest.mark.parametrize(
    "record",
    [
        about({"reference": "urn:uuid:1"}, "urn:uuid:1"),
        about({"reference": "https://a.example/fhir/Patient/p1/_history/3"}),
        about({"reference": "Patient?identifier=urn:mrn|7"}),
        about({"identifier": {"system": "urn:mrn", "value": "7"}}),
        bundle(person(), person(), observation()),
        bundle(person(), observation(subject=by_number(2)), condition(subject=by_number(2))),
        bundle(bundle(person()), bundle(observation())),
        bundle(person(id="new", link=linked("replaces", "p1")), observation()),
        bundle(person(link=linked("replaced-by", "new")), person(id="new"), observation()),
    ],
)
def test_a_patient_may_be_referred_to_in_any_way(record):
    assert filled(record).patient["creatinine"] == 1.9


@pytest.mark.parametrize(
    "record",
    [
        about({"reference": "Patient/p2"}),
        about({"reference": "urn:uuid:2"}, "urn:uuid:1"),
        about({"reference": "https://b.example/fhir/Patient/p1"}),
        about({"reference": "Group/p1"}),
        about({"reference": "Patient?identifier=urn:mrn|8"}),
        about({"identifier": {"system": "urn:mrn", "value": "8"}}),
        bundle(person(), observation(subject=by_number(2)), condition(subject=by_number(3))),
        bundle(person(), person(id="p2")),
        bundle(person(id="new", link=linked("replaces", "p2")), observation()),
        bundle(person(), person(birthDate="1999-01-01")),
        bundle(person(id=None), person(id=None)),
        bundle(person(), {"resourceType": "Immunization", "patient": {"reference": "Patient/p2"}}),
        bundle(person(), bundle(condition(subject={"reference": "Patient/p2"}))),
    ],
)
def test_a_bundle_that_mixes_patients_is_refused(record):
    with pytest.raises(Invalid) as refusal:
        filled(record)
    assert refusal.value.code == "mixed_patients"


def test_a_bundle_needs_its_patient_but_not_valid_resources_that_no_column_uses():
    with pytest.raises(Invalid, match="no Patient"):
        filled(bundle(observation()))
    assert read("creatinine", observation(), observation("high", code="1-8")) == (1.9, [])


def spoilt(part):
    """Yield copies in which one element, at any depth, has another shape."""
    yield from (None, "", "x", 10**400, True, [], [[]], {}, {"x": {}})
    if isinstance(part, dict):
        yield from (part | {name: other} for name in part for other in spoilt(part[name]))
    elif isinstance(part, list):
        for at, item in enumerate(part):
            yield from ([*part[:at], other, *part[at + 1 :]] for other in spoilt(item))


def test_a_malformed_element_is_refused_or_gives_plain_values():
    panel = charts.pressure(when="2026-03-01")
    read_values = []
    for record in spoilt(bundle(person(), observation(), panel, condition(), link=NEXT_PAGE)):
        with suppress(Invalid, ValidationError):
            read_values += filled(record).patient.values()
    assert {type(value) for value in read_values} == {int, float, str, type(None)}

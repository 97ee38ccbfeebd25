"""Whether a column's texts tell people apart, however many rows each person has."""

import re

from refclass.core.data.values import Values

FEW = 10  # so few different values are no sign of identifiers or prose, however short the table
MANY = 50  # more than a column of codes for wards, sites or kinds of admission tends to have
LEAST_PATIENTS = 5  # the usual floor for anything that is shown of a group of patients
ROWS_OF_A_PERSON = 5  # levels this thin teach a model little, and point at somebody
GIVEN_NAME_SHARE = 0.25  # the list is short, so it knows only some of any ward's names
TERM_SHARE = 0.15  # of the levels; a few people are called West or Kate

_NAME_HEADING = re.compile(
    r"\b(sur|fore|first|last|given|family|full|maiden|middle|nick|user|patient(en)?|pat|pt|subject"
    r"|participant|client|mother|father|kin|vor|nach|familien) ?names?\b"
    r"|\bname of (the )?patient\b|\b(apellidos?|cognome|achternaam|voornaam|prenom|nazwisko)\b"
)
CONTACT_HEADING = re.compile(
    r"\b(address|adresse|street|strasse|e ?mail|(tele|cell)?phone|tel|telefono?|mobile|fax"
    r"|zip( ?code)?|post(al)? ?code|plz|passport|initials)\b|^(name|nom|nombre|nome|naam)$"
)
# These also head columns of kinds, such as `contact`: phone or letter. So the values must agree.
_PERSON_HEADING = re.compile(
    r"\b(kin|contact|guardian|carer|caregiver|spouse|doctor|physician|attending|surgeon|consultant"
    r"|clinician|nurse|midwife|gp|arzt)$|^(patient(in)?|paciente|person|participant|client|who)$"
)
# What clinical tables name in many thin levels, or in capitalised words.
_THING_HEADING = re.compile(
    r"\b(diagnos[ei]s|diag|dx|disease|condition|complaint|cause|procedure|operation|surgery|drug"
    r"|medication|regimen|organism|pathogen|gene|mutation|allele|histology|site|cent(er|re)"
    r"|hospital|clinic|ward|unit|department|specialty|service|country|state|county|region|city"
    r"|occupation|language|ethnicity|race|religion|insurance|payer)\b"
)
_KIND_HEADING = re.compile(r"\b(type|class|group|category|status|source|disposition)\b")
_PATIENT_HEADING = re.compile(
    r"\b(mrn|e?mpi|ssn|seqn|uhid|eid|u?subjid|patid|ptid|randid|lopnr|(full|patient) ?name)\b"
    r"|\b(patient(en|in)?|paciente|pat|pt|subj(ect)?|person|participant|member|client|nhs"
    r"|medical record) ?(id|identifier|no|nr|num|nbr|number|nummer|key|code|sk|ref|g?u?uid|hash)\b"
    r"|^((id|no|nr|num) (du |de |del )?)?(patient(in)?|pa[cz]iente|subject|person|participant)$"
    r"|^([prs]id|pnr|pseudonym)$"
)
_STAFF_HEADING = re.compile(r"\b(provider|caregiver|doctor|physician|surgeon|clinician|nurse|gp)\b")
_WORD = r"\p{Lu}[\pL'’-]*\.?"
_PARTICLE = r"(?:van|von|de[lnr]?|d[aiou]s?|l[ae]|al|el|bin|ter)"
_WORDS = rf"(?:{_PARTICLE} )*{_WORD}(?: (?:{_WORD}|{_PARTICLE})){{0,3}}"
_FULL_NAME = rf"{_WORDS}(?:, ?|[ ^]){_WORDS}"
_SURNAME_FIRST = rf"{_WORDS}(?:, ?|\^){_WORDS}"
_WITH_INITIAL = rf"(?:\p{{Lu}}\. ?){{1,3}}{_WORDS}|{_WORDS} (?:\p{{Lu}}\. ?){{1,3}}"
_TWO_NAMES = rf"\p{{Lu}}[\pL'’-]+(?: \p{{Lu}}\.?| {_PARTICLE})* \p{{Lu}}[\pL'’-]+"
_HAN_NAME = (
    r"[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁谢謝宋唐]\p{Han}{1,2}"
)
# Capitalised terms and places have the form of names, but a column of them has some such words.
_TERM = (
    r"(?i).*(?:\b(?:acute|chronic|left|right|upper|lower|other|unknown|none|not?|non|general|home"
    r"|heart|lung|renal|kidney|liver|chest|blood|failure|disease|cancer|pain|injury|care|health"
    r"|hospital|clinic|cent(?:er|re)|unit|ward|medicine|surgery|north|south|east|west|new|san|st"
    r"|saint|united|stage|grade|acid|sodium|patient|case|risk|group|class|type|stay)\b|(?:itis|osis|oma|emia|pathy|ology|tomy|plasty|ical"
    r"|scopy|tion|ment|ide|ate|cin)\b).*"
)
_CONTACT = (
    r"[^@\s]+@[^@\s]+\.\pL{2,}"
    r"|(?:\+\d|\(\d{2,5}\)|0\d{2,4}[ /-])[\d ()./-]{6,}\d|(?:1[-. ])?\d{3}[-. ]\d{2,3}[-. ]\d{4}"
    r"|(?:Mr|Mrs|Ms|Miss|Dr|Prof|Herr|Frau|Mme|Sra?)\.? \p{Lu}.+"
    r"|(?i:\d+\pL?,? .+ (?:st|street|rd|road|ave|avenue|ln|lane|drive|way|close|blvd)\b.*)"
)
_DIGIT_GROUPS = r"(?:\d[ ./-]?){7,}"  # with few levels, these are bands such as 500-1000
_PSEUDONYM = r"\pL{0,8}[-_ ]?\d{3,}(?:[-_]\d+)?|(?i:[0-9a-f-]{16,})"
_GIVEN_NAMES = (
    "aaron adam ahmed aisha alan albert alex alexander ali alice amanda amy ana andrea andreas "
    "andrew angela ann anna anne anthony antonio barbara ben betty bob brian carlos carmen carol "
    "catherine charles chen chris christopher claire daniel david deborah diana donald donna "
    "dorothy edward elena elizabeth emily emma eric eva fatima francesco frank gary george giulia "
    "giuseppe hannah hans harry helen henry hiroshi ian ivan jack jacob james jan jane jason jean "
    "jennifer jessica joan john jorge jose josé joseph joshua juan julia julie jürgen karen karl "
    "kenneth kevin klaus laura linda lisa lucas lucy luis marco margaret maria marie mark martin "
    "mary matthew melissa michael michelle mohamed mohammed monika muhammad nancy noah olga oliver "
    "olivia omar patricia patrick paul pedro peter petra pierre priya rachel raj rebecca richard "
    "robert rosa ruth sabine samuel sandra sara sarah sharon sofia sophie stefan stephen steven "
    "susan thomas timothy tom ursula wei william wolfgang yuki"
)
_SURNAMES = (
    "anderson brown davis garcia gonzalez hernandez johnson jones khan kim kumar lee lopez "
    "martinez miller moore müller nguyen patel rodriguez rossi schmidt silva singh smith "
    "taylor wang williams wilson zhang"
)
_KNOWN_NAME = "|".join(f"{_GIVEN_NAMES} {_SURNAMES}".split())
_WITH_KNOWN_NAME = rf"(?i)(?:[\pL.'’-]+[ ,^_]+){{0,2}}(?:{_KNOWN_NAME})(?:[ ,^_]+[\pL.'’-]+){{0,2}}"


def identifies_people(heading: str, values: Values, distinct: int) -> bool:
    """heading: the column's name, as lower-case words. distinct: its number of levels."""
    if distinct <= 2:
        return False
    many = distinct > FEW
    if names_patients(heading) and values.share(r".*\d.*") > 0.5:
        return True
    if _NAME_HEADING.search(heading) or (many and CONTACT_HEADING.search(heading)):
        return True
    if values.share(_CONTACT) > 0.5 or (many and values.share(_DIGIT_GROUPS) > 0.5):
        return True
    named = values.matching(_WITH_KNOWN_NAME, values.present).sum()
    has_known_names = named > max(2, GIVEN_NAME_SHARE * distinct)
    if _THING_HEADING.search(heading):  # Diseases and hospitals are named after people too.
        return bool(has_known_names and _look_like_names(values, f"{_FULL_NAME}|{_WITH_INITIAL}"))
    if _PERSON_HEADING.search(heading) and _look_like_names(values, _WORDS if many else _TWO_NAMES):
        return True
    if many and _look_like_names(values, f"{_TWO_NAMES}|{_WITH_INITIAL}|{_HAN_NAME}"):
        return True
    if has_known_names:
        return True
    if _KIND_HEADING.search(heading) and re.search(r"\b(patient|pt)\b", heading):
        # There are few kinds of patient, and seldom are they all two capitalised words.
        form = r"[\pL ,.'’^-]+" if distinct > 2 * FEW else _FULL_NAME
        return distinct > LEAST_PATIENTS and _look_like_names(values, form)
    if _KIND_HEADING.search(heading):
        return many and _look_like_names(values, _SURNAME_FIRST)
    if many and values.share(_SURNAME_FIRST) > 0.8:
        return True
    if distinct > MANY and values.share(f"{_FULL_NAME}|{_PSEUDONYM}") > 0.8:
        return True
    # A category has some common levels. People have a few rows each.
    thin = values.present & (values.counts <= ROWS_OF_A_PERSON)
    if many and values.count(thin) > 0.8 * values.cells:
        return distinct > 2 * FEW or values.share(_FULL_NAME) > 0.8
    return False


def names_patients(heading: str) -> bool:
    """Return whether a heading such as `patient id` says that its column tells patients apart."""
    kinds = re.search(r"\bconcept\b", heading) or _KIND_HEADING.search(heading)
    return bool(_PATIENT_HEADING.search(heading)) and not kinds


def names_things(heading: str) -> bool:
    """Return whether a heading such as `ward id` says that its column is of places or kinds."""
    return bool(_THING_HEADING.search(heading) or _KIND_HEADING.search(heading))


def names_others(heading: str) -> bool:
    """Return whether a heading is of staff, places or a part of a name, which patients share."""
    others = _STAFF_HEADING, _PERSON_HEADING, _NAME_HEADING, CONTACT_HEADING
    own = re.fullmatch("name|hospital (no|number)", heading)  # in Britain, the record's number
    return not own and (names_things(heading) or any(other.search(heading) for other in others))


def _look_like_names(values: Values, form: str) -> bool:
    """Return whether the texts have this form, and seldom a word of medicine or of a map."""
    if values.share(form) <= 0.8:
        return False
    return bool(values.matching(_TERM, values.present).sum() < TERM_SHARE * values.present.sum())

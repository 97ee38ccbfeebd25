"""What a program can rely on besides HTTP: commands, settings, signatures and results.

To record a release, run this file with that release's Python, outside any checkout:

    python interface.py > interface.json
"""

import inspect
import json
from importlib import import_module
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import typer

import refclass

OF_ANY_SIZE = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
REQUIRED = "required"


def describe(cli, settings):
    """Return, for each command, function or result, its parts and what is promised of each."""
    found = {"settings": dict(_settings(settings))}
    for name, command in commands(typer.main.get_command(cli)):
        found[name] = dict(_flags(command))
    for name in refclass.__all__:
        public = getattr(refclass, name)
        found[name] = dict(_parameters(public))
        if hasattr(public, "predict_proba"):
            found |= _estimator(public)
    return found


def breaks(old, new):
    """Return a sentence for each difference that could break a program written for `old`."""
    found = [f"{name} is gone" for name in old if name not in new]
    for name in filter(new.__contains__, old):
        was, now = old[name], new[name]
        for part in was:
            if part not in now:
                found.append(f"{name}: {part} is gone")
            else:
                found += [f"{name}: {part} changed its {f}" for f in _changes(was[part], now[part])]
        needed = [part for part in now if part not in was and now[part].get("default") == REQUIRED]
        found += [f"{name}: {part} is required" for part in needed]
    return found


def commands(command, name="refclass"):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def _changes(was, now):
    for fact, said in was.items():
        if fact == "choices":
            kept = set(said) <= set(now.get(fact, said))
        elif (said, now.get(fact)) == ("a value", "values"):  # one value is still taken
            kept = True
        else:
            kept = said in (now.get(fact), REQUIRED)
        if not kept:
            yield fact


def _settings(settings):
    for name, field in settings.model_fields.items():
        default = REQUIRED if field.is_required() else str(field.default).removeprefix("()")
        variable = f"{settings.model_config['env_prefix']}{name.upper()}"
        yield variable, {} if field.default_factory else {"default": default}


def _flags(command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        takes = "a value" if one.nargs == 1 and not one.multiple else "values"
        facts = {
            "default": REQUIRED if one.required else repr(one.default),
            "form": "a switch" if getattr(one, "is_flag", False) else takes,
        }
        if hasattr(one.type, "choices"):
            facts["choices"] = list(one.type.choices)
        if one in arguments:
            yield f"argument {arguments.index(one) + 1}", facts
        else:
            yield from ((spelling, facts) for spelling in one.opts + one.secondary_opts)


def _parameters(function):
    for position, one in enumerate(inspect.signature(function).parameters.values()):
        if one.name != "self" and one.kind not in OF_ANY_SIZE:
            default = "a function" if callable(one.default) else repr(one.default)
            facts = {"default": REQUIRED if one.default is one.empty else default}
            yield one.name, facts | ({} if one.kind is one.KEYWORD_ONLY else {"position": position})


def _estimator(kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 3)), columns=["age", "dose", "weight"])
    # Two sub-populations with their own rules, so that `subgroups_` is not empty.
    outcome = np.where(table["age"] > 0, table["dose"], table["weight"] - table["dose"]) > 0
    fitted = kind(max_noise_rate=0.1).fit(table, outcome)
    results = dict.fromkeys(_paths("explain()", type(fitted.explain(table.iloc[0]))))
    found = {}
    for name in _public(dir(fitted)):
        value = getattr(fitted, name)
        if callable(value):
            found[f"{kind.__name__}.{name}"] = dict(_parameters(value))
        else:
            items = value if isinstance(value, tuple | list) and value else [value]
            results |= dict.fromkeys(_paths(name, type(items[0])))
    return found | {f"a fitted {kind.__name__}": {path: {} for path in results}}


def _paths(path, kind):
    """Yield the path, and that of every field and property below it."""
    yield path
    for inner in get_args(kind):
        yield from _paths(path, inner)
    if hasattr(kind, "__dataclass_fields__"):
        members = get_type_hints(kind)
        for name, member in inspect.getmembers(kind, lambda one: isinstance(one, property)):
            members[name] = get_type_hints(member.fget, localns={"pd": pd}).get("return")
        for name in _public(members):
            yield from _paths(f"{path}.{name}", members[name])


def _public(names):
    return sorted(name for name in names if not name.startswith("_"))


if __name__ == "__main__":
    main = import_module("refclass.app.cli.main")
    settings = import_module("refclass.app.operations.settings")
    described = describe(main.cli, settings.Settings)
    lines = [f"{json.dumps(name)}: {json.dumps(parts)}" for name, parts in described.items()]
    print("{", ",\n".join(lines), "}", sep="\n")

"""An event of a model's history, in words."""

from refclass.core.present.figures import Json

_DEEDS = {
    "described": "Statement changed",
    "hook_saved": "Hook saved",
    "hook_removed": "Hook removed",
    "ledger_deleted": "Ledger deleted",
}


def deed(event: Json) -> str:
    action, version, earlier = event["action"], event["version"], event["from_version"]
    if action in _DEEDS:
        return _DEEDS[action] + (f" for version {version}" if version else "")
    if action == "promoted":
        return f"Version {version} made live" + (f", in place of {earlier}" if earlier else "")
    return f"Version {version} {action}" + (f" from {earlier}" if earlier else "")

"""An event of a model's history, in words."""

from refclass.core.present.figures import Json


def deed(event: Json) -> str:
    action, version, earlier = event["action"], event["version"], event["from_version"]
    if action == "described":
        return "Statement changed"
    if action == "promoted":
        return f"Version {version} made live" + (f", in place of {earlier}" if earlier else "")
    return f"Version {version} {action}" + (f" from {earlier}" if earlier else "")

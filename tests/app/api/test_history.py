from tests.cohort import cohort


def test_the_history_says_who_did_what_and_why_and_outlives_the_model(keyed):
    name = keyed.train(keyed.upload(cohort(120)), "/robust-train", reason="Pilot")
    path = f"/models/{name}"
    order = {"decision_threshold": 0.3, "reason": " Fewer\0 misses ", "promote": True}
    keyed.finish(keyed.post(f"{path}/revise", order, 202))
    for _ in range(2):
        keyed.call("PUT", f"{path}/live", json={"version": 1, "reason": "Too many alerts"})
    keyed.call("PUT", f"{path}/live", 404, json={"version": 9, "reason": "Refused"})
    keyed.call("PUT", f"{path}/statement", json={"population": "Adults"})
    keyed.call("DELETE", path, 204, params={"version": 2, "reason": "Unused"})
    assert "reason" not in keyed.get(path)["options"]
    keyed.call("DELETE", path, 204)

    first = keyed.get(f"{path}/history", limit=5)
    events = first["items"] + keyed.get(f"{path}/history", cursor=first["next_cursor"])["items"]
    assert [(e["action"], e["version"], e["from_version"], e["reason"]) for e in events[::-1]] == [
        ("trained", 1, None, "Pilot"),
        ("promoted", 1, None, "Pilot"),
        ("revised", 2, 1, "Fewer misses"),
        ("promoted", 2, 1, "Fewer misses"),
        ("promoted", 1, 2, "Too many alerts"),
        ("described", None, None, None),
        ("deleted", 2, None, "Unused"),
        ("deleted", 1, None, None),
    ]
    assert {event["by"] for event in events} == {"steward"}
    assert keyed.get("/models/never/history", 404)["code"] == "unknown_model"

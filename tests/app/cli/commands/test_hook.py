import json

from tests.app.records.charts import HOOK, bundle, chart


def test_a_hook_is_tried_set_shown_and_removed(shell, server, model):
    (shell.folder / "hook.json").write_text(json.dumps(HOOK))
    (shell.folder / "record.json").write_text(json.dumps(bundle(*chart())))
    assert "has no hook" in shell.failure("hook", "show", model)
    tried = shell.text("hook", "preview", model, "record.json", "--draft", "hook.json")
    assert tried.startswith("Kidney risk: ")
    assert "observed as 128 mm[Hg]" in tried

    assert "mg/dL; mg/L × 0.1; at most 30 days old" in shell.text("hook", "set", model, "hook.json")
    assert shell.text("hook", "preview", model, "record.json") == tried
    shown = shell.json("hook", "show", model)
    assert shown == server.get(f"/models/{model}/hook")
    assert shell.json("hook", "set", model, "-", stdin=json.dumps(shown)) == shown

    wrong = json.dumps(HOOK | {"columns": {"agee": {"source": "age"}}})
    assert "no column 'agee'" in shell.failure("hook", "set", model, "-", stdin=wrong)
    assert "--yes" in shell.failure("hook", "remove", model)
    shell.run("hook", "remove", model, "--yes")
    server.get(f"/models/{model}/hook", 404)

import io

import numpy as np
import pandas as pd

from tests.cohort import cohort


def test_a_sites_unit_is_found_untold_and_set_aside_by_default(server):
    table = cohort().assign(site=np.tile(list("ABCD"), 75))
    table.loc[table["site"] == "D", "creatinine"] *= 88
    name = server.train(server.upload(table))
    (found,) = server.get(f"/models/{name}/findings")["items"]
    assert (found["column"], found["group"], found["rows"]) == ("creatinine", "D", 75)
    assert found["message"].startswith("At site D, creatinine is about")
    card = server.get(f"/models/{name}")["card"]
    assert found["message"] in str(card["warnings"])
    assert [one["remedy"] for one in card["screening"]["set_aside"]] == ["cells_blanked"]
    reasons = pd.read_csv(io.StringIO(server.get(f"/models/{name}/row-weights")))["reason"]
    assert reasons.str.startswith("cell blanked").tolist() == (table["site"] == "D").tolist()


def test_outcomes_that_stop_on_some_day_are_named_under_the_target(server):
    days = pd.date_range("2023-01-01", periods=300).strftime("%d/%m/%Y")
    table = cohort().assign(admitted=days)
    table.loc[220:, "outcome"] = "well"
    name = server.train(server.upload(table), "/robust-train", report_by="admitted")
    (found,) = server.get(f"/models/{name}/findings")["items"]
    assert (found["code"], found["column"]) == ("outcomes_lost", "outcome")
    assert found["group"].startswith("2023-08")
    model = server.get(f"/models/{name}")
    assert model["card"]["screening"]["rows_left_out"] >= 75

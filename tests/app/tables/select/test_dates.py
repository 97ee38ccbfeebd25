import numpy as np
import pandas as pd
import pytest

from tests.app.tables.uploads import upload, ward, warning

DAYS = pd.date_range("2024-01-01", periods=40)
FORMS = ["%F", "%d.%m.%Y %H:%M", "%m/%d/%y", "%d/%m/%Y", "%d %b %Y", "%d%b%Y", "%Y%m%d", "%FT%TZ"]


@pytest.mark.parametrize("written", [*map(DAYS.strftime, FORMS), 45_292 + np.arange(40)])
def test_report_by_gives_the_days_of_a_date_column(written):
    days = upload(ward(seen=[*written[:-1], ""])).training(report_by="seen").study.report_by
    np.testing.assert_array_equal(days[:-1], DAYS[:-1].to_numpy("datetime64[D]"))
    assert pd.isna(days.iloc[-1])


def test_more_days_than_a_category_may_have_levels_are_taken():
    days = pd.date_range("2020-01-01", periods=1100)
    assert (
        len(set(upload(ward(1100, seen=days)).training(report_by="seen").study.report_by)) == 1100
    )


def test_dates_that_do_not_show_their_month_are_not_guessed():
    training = upload(ward(seen=["01/02/2024", "03/04/2024"] * 20)).training(report_by="seen")
    assert training.study.report_by[0] == "01/02/2024"
    assert warning(training.study, "dates_unread").feature == "seen"

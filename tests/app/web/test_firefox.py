"""The main path in Firefox, driven by Mozilla's own client."""

import socket

import pytest

from tests.cohort import PATIENT, cohort
from tests.harness import program, until


@pytest.fixture
def firefox(tmp_path):
    missing = "needs marionette-driver (pip install marionette-driver)"
    marionette = pytest.importorskip("marionette_driver.marionette", reason=missing)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = marionette.Marionette(
        bin=program("firefox-esr", "firefox"),
        app="fxdesktop",
        port=port,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        prefs={"network.dns.disabled": True},  # so that it asks no other host for anything
    )
    driver.start_session()
    yield driver
    driver.quit()
    driver.cleanup()


def test_from_upload_to_explanation(firefox, server, tmp_path):
    def find(path):
        return until(lambda: firefox.find_elements("xpath", f"//main[not(@inert)]{path}"))[0]

    def enter(label, value):
        control = find(f"//*[@id=//label[.='{label}']/@for]")
        if control.tag_name == "select":
            control.find_element("css selector", f"option[value='{value}']").click()
        else:
            control.send_keys(str(value))

    cohort().to_csv(tmp_path / "fox.csv", index=False)
    firefox.navigate(f"{server.url}/#/train")
    enter("Drop a file here, or choose one", tmp_path / "fox.csv")
    enter("Outcome column", "outcome")
    enter("Give the risk of", "sick")
    find("//label[contains(., 'Every ticked column')]").click()
    find("//button[.='Start training']").click()
    find("//h2[.='What moves the risk']")
    find("//a[.='Assess a patient']").click()
    patient = PATIENT | {"creatinine": 0.9}
    for label, value in patient.items():
        enter(label, value)
    find("//button[.='Assess']").click()

    answer = server.predict("fox", patient)
    assert find("//*[@class='big']").text == f"{answer['risk']:.0%}"
    find("//figure[@class='picture']")
    marks = firefox.find_elements("css selector", ".plot .member")
    assert len(marks) == answer["reference_class"]["size"]
    assert find("//*[@class='step raises']").rect["height"] > 0
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")

    find("//a[.='fox, version 1']").click()
    find("//h2[.='How well it predicts']")
    firefox.go_back()
    assert find("//*[@class='big']").text == f"{answer['risk']:.0%}"

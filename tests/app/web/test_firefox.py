"""The main path in Firefox, driven by Mozilla's own client."""

import base64
import socket

import pytest

from refclass.core.present.naming import risk_text
from tests.cohort import PATIENT, cohort
from tests.harness import program, run, until

# Marionette leaves a socket open while it waits for the browser.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning:marionette_driver")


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

    risk = risk_text(server.predict("fox", patient)["risk"], 0.5)
    assert find("//h2/strong").text == risk
    assert find("//*[@class='sides']").rect["height"] > 100
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")

    for width, height in ((21, 29.7), (21.59, 27.94)):  # A4 and Letter, in centimetres
        paper = {"page": {"width": width, "height": height}}
        printed = firefox._send_message("WebDriver:Print", paper, key="value")
        (tmp_path / "sheet.pdf").write_bytes(base64.b64decode(printed))
        text = run(program("pdftotext", package="poppler-utils"), "sheet.pdf", "-", cwd=tmp_path)
        assert text.count("\f") == 1  # it ends each page

    find("//a[.='fox, version 1']").click()
    find("//h2[.='How well it predicts']")
    firefox.go_back()
    assert find("//h2/strong").text == risk

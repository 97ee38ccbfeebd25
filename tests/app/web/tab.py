"""A browser tab on the page, used as a person would use it."""

import re

from axe_playwright_python.sync_playwright import Axe

from tests.harness import PATIENCE

DESKTOP, PHONE = {"width": 1360, "height": 900}, {"width": 320, "height": 640}


class Tab:
    def __init__(self, browser, server, viewport=DESKTOP, **options):
        self.server, self.complaints, self.requests = server, [], []
        self.page = browser.new_page(viewport=viewport, **options)
        self.page.set_default_timeout(1000 * PATIENCE)
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, place, heading, key=None):
        self.page.goto(f"{self.server.url}/#/{place}")
        if key:
            self.page.get_by_label("API key").fill(key)
            self.press("Continue")
        return self.wait_for(heading)

    def wait_for(self, heading):
        self.page.get_by_role("heading", name=heading).first.wait_for()
        self.page.wait_for_selector("[aria-busy]", state="detached")
        return self

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def control(self, label):
        return self.page.get_by_label(
            re.compile(rf"^{re.escape(label)}($| \()".replace("/", r"\/"))
        )

    def enter(self, values):
        for label, value in values.items():
            control = self.control(label)
            if control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(str(value))
            else:
                control.fill(str(value))

    def assess(self, patient):
        """Return the answer that the page was given."""
        self.enter(patient)
        with self.page.expect_response("**/predict") as reply:
            self.press("Assess")
        self.wait_for("Prediction for")
        return reply.value.json()

    def text(self, selector):
        return " ".join(" ".join(self.page.locator(selector).all_inner_texts()).split())

    def notes(self, label):
        """Return what a screen reader says after a control's name."""
        ids = self.control(label).get_attribute("aria-describedby").split()
        return self.text(", ".join(f"#{one}" for one in ids))

    def refused(self, status):
        """Wait for the browser's own line about a request that was meant to fail, and drop it."""
        while not any(f"status of {status}" in line for line in self.complaints):
            self.page.wait_for_event("console")
        self.complaints[:] = [line for line in self.complaints if f"status of {status}" not in line]

    def check_access(self):
        """The screen passes axe, and needs no sideways scrolling."""
        results = Axe().run(self.page)
        assert results.violations_count == 0, results.generate_report()
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        fits = "boxes => boxes.every((box) => box.scrollWidth <= box.clientWidth)"
        assert self.page.locator(".reasoning .score .scroll").evaluate_all(fits)

    def sheets(self, paper):
        return len(re.findall(rb"/Type\s*/Page\b", self.page.pdf(format=paper)))

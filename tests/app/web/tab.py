"""A browser tab on the page, used as a person would use it."""

import re
import unicodedata
from xml.etree import ElementTree

from axe_playwright_python.sync_playwright import Axe

from tests.harness import PATIENCE, program, run

DESKTOP, PHONE = {"width": 1360, "height": 900}, {"width": 320, "height": 640}
# The shown words that a line break parts, other than after a hyphen, an underscore or the like.
BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const [range, broken] = [new Range(), []];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    const parent = text.parentElement;
    if (parent.closest("code, .unseen, details:not([open]) > :not(summary)")) continue;
    for (const { 0: word, index } of text.data.matchAll(/\\p{L}{2,}/gu)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}"""
FORGET = """() => {
  sessionStorage.clear();
  document.querySelector("main").replaceChildren();
  history.pushState(null, "", "#/nowhere");
}"""


class Tab:
    def __init__(self, browser, server, viewport=DESKTOP, **options):
        self.server, self.complaints, self.requests = server, [], []
        self.page = browser.new_page(viewport=viewport, **options)
        self.page.set_default_timeout(1000 * PATIENCE)
        self.page.on("console", self._hear)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def _hear(self, message):
        """A version may lack these parts, which the page finds out by asking."""
        optional = re.search(r"/(curves|findings|hook)\?", message.location["url"])
        if not (optional and "404" in message.text):
            self.complaints.append(message.text)

    def open(self, place, heading, key=None):
        self.page.goto(f"{self.server.url}/#/{place}")
        if key:
            self.page.get_by_label("API key").fill(key)
            self.press("Continue")
        return self.wait_for(heading)

    def reset(self):
        """Leave the screen, and drop all that the page remembers of it."""
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.set_viewport_size(DESKTOP)
        self.open("models", re.compile("^Models$|no model yet")).page.evaluate(FORGET)

    def check_quiet(self):
        """The console is empty, and no other host was asked for anything."""
        complaints, requests = self.complaints[:], self.requests[:]
        del self.complaints[:], self.requests[:]
        assert complaints == [], complaints
        assert [url for url in requests if not url.startswith(f"{self.server.url}/")] == []

    def wait_for(self, heading):
        self.page.get_by_role("heading", name=heading).first.wait_for()
        self.page.wait_for_selector("[aria-busy]", state="detached")
        return self

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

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
        with self.page.expect_response("**/predict/sheet") as reply:
            self.press("Assess")
        self.wait_for(re.compile("risk of", re.IGNORECASE))
        return reply.value.json()["answer"]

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

    def check_layout(self):
        """The screen needs no sideways scrolling, and breaks no word."""
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        fits = "boxes => boxes.every((box) => box.scrollWidth <= box.clientWidth)"
        assert self.page.locator(".sheet .scroll").evaluate_all(fits)
        broken = self.page.evaluate(BROKEN_WORDS)
        assert not broken, f"{broken} at {self.page.viewport_size}"

    def check_access(self):
        """The screen passes axe, and is well laid out on a desktop and on a phone."""
        results = Axe().run(self.page, options={"resultTypes": ["violations"]})
        assert results.violations_count == 0, results.generate_report()
        for viewport in (PHONE, DESKTOP):
            self.page.set_viewport_size(viewport)
            self.check_layout()

    def printout(self, folder, paper="Letter"):
        """Return the number of sheets, the smallest type in points, and the text."""
        self.page.pdf(path=folder / "sheet.pdf", format=paper)
        reader = program("pdftohtml", package="poppler-utils")
        options = ["-xml", "-stdout", "-i", "-zoom", "3"]
        sheets = ElementTree.fromstring(run(reader, *options, "sheet.pdf", cwd=folder))
        sizes = [int(font.get("size")) / 3 for font in sheets.iter("fontspec")]
        text = " ".join("".join(line.itertext()) for line in sheets.iter("text"))
        text = unicodedata.normalize("NFKC", text)  # a PDF joins letters, as in "ff"
        return len(sheets.findall("page")), min(sizes), " ".join(text.split())

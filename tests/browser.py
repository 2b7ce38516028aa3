"""Reads the built site in headless Chromium. SITE names its folder."""

import functools
import http.server
import os
import re
import shutil
import threading
import unittest
from pathlib import Path

from playwright.sync_api import Browser, ConsoleMessage, Page, Route, expect, sync_playwright

SITE = Path(os.environ["SITE"])
NARROW = {"width": 380, "height": 800}


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class Site(unittest.TestCase):
    browser: Browser
    origin: str
    page: Page
    errors: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        handler = functools.partial(QuietHandler, directory=SITE)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cls.addClassCleanup(server.server_close)
        cls.origin = f"http://127.0.0.1:{server.server_port}/"
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

    def setUp(self) -> None:
        self.page, self.errors = self.enterContext(self.browser.new_page()), []
        self.page.on("console", self.note_error)
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        self.page.route(lambda url: not url.startswith(self.origin), self.refuse)

    def tearDown(self) -> None:
        self.assertEqual(self.errors, [])

    def note_error(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self.errors.append(f"{message.text}: {message.location['url']}")

    def refuse(self, route: Route) -> None:
        self.errors.append(f"{route.request.url} loads from the network")
        route.abort()

    def open(self, path: str) -> None:
        self.page.goto(self.origin + path)

    def test_every_page_fits_a_phone_and_has_its_pictures_and_links(self) -> None:
        self.page.set_viewport_size(NARROW)
        self.open("index.html")
        chapters = self.page.eval_on_selector_all(".chapter a:not(.header-in-summary)", "all => all.map(a => a.href)")
        self.assertGreater(len(chapters), 40)
        read = functools.cache(lambda path: (SITE / path).read_text())
        pictures = 0

        for chapter in chapters:
            with self.subTest(chapter):
                self.page.goto(chapter)
                widths = self.page.eval_on_selector_all("main img", "all => all.map(img => img.naturalWidth)")
                self.assertNotIn(0, widths)
                pictures += len(widths)
                self.assertEqual(self.page.locator(".play-button").count(), 0)
                self.assertLessEqual(self.page.evaluate("document.documentElement.scrollWidth"), NARROW["width"])
                for link in self.page.eval_on_selector_all("main a", "all => all.map(a => a.href)"):
                    if link.startswith(self.origin):
                        path, _, anchor = link.removeprefix(self.origin).partition("#")
                        self.assertTrue(f'id="{anchor}"' in read(path) if anchor else read(path), link)
        self.assertGreaterEqual(pictures, 5)

    def test_the_sidebar_and_the_arrow_keys_lead_on(self) -> None:
        self.open("index.html")
        self.page.locator(".chapter").get_by_role("link", name="Getting started").click()
        expect(self.page.locator("main h1")).to_have_text("Getting started")
        self.page.wait_for_load_state()
        self.page.keyboard.press("ArrowRight")
        expect(self.page.locator("main h1")).to_have_text("A solver, step by step")

    def test_search_finds_a_reference_page(self) -> None:
        self.open("index.html")
        self.page.locator("#mdbook-search-toggle").click()
        self.page.locator("#mdbook-searchbar").press_sequentially("BlockRadixRank")
        self.page.locator("#mdbook-searchresults a").first.click()
        expect(self.page).to_have_url(re.compile(r"reference/rank\.html"))

    def test_a_snippet_shows_its_kernels_on_request(self) -> None:
        self.open("guide/start.html")
        source = self.page.locator(".foot pre").first
        expect(source).to_be_hidden()
        self.page.get_by_text("Generated CUDA and HIP").first.click()
        expect(source).to_be_visible()
        expect(source).to_contain_text("__global__")

    def test_a_chart_has_a_bar_for_each_row_of_its_table(self) -> None:
        self.open("performance.html")
        rows = self.page.locator(".chart ~ .table-wrapper").first.locator("tbody tr")
        self.assertGreater(rows.count(), 10)
        expect(self.page.locator(".chart").first.locator("rect")).to_have_count(rows.count())

    def test_the_book_and_rustdoc_link_to_each_other(self) -> None:
        self.open("reference/copies.html")
        self.page.locator(".api").get_by_role("link", name="deep_copy").click()
        expect(self.page).to_have_url(re.compile(r"api/sokko/fn\.deep_copy\.html"))
        self.page.locator(".book a").click()
        expect(self.page.locator("main h1")).to_have_text("Copies")


if __name__ == "__main__":
    unittest.main()

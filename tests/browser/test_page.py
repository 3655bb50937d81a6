"""Drives `--format html` in headless Chromium. CUDACHECK names the binary, and `chromium` must be on PATH."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

RELEASE = "void release(void* p) {\n  cudaFree(p);\n}\n"
PROJECT = {
    "src/core/check.h": "#define CHECK(c) do { if ((c) != cudaSuccess) { report(c); abort(); } } while (0)\n",
    "src/core/pick.cu": '#include "check.h"\nvoid pick() {\n  CHECK(cudaSetDevice(0));\n  CHECK(cudaSetDevice(1));\n}\n',
    "src/io/release.cu": RELEASE,
    "tests/twice.cu": "void twice(void* p) {\n  (void)cudaFree(p);\n  (void)cudaFree(p);\n}\n",
}
MARKUP = "</script><img src=x onerror=document.title='hit'><!--<script>@DATA@&lt;"


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        assert chromium, "Chromium is not on PATH"
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(executable_path=chromium)

    def open(self, files, width=1280):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        command = [os.environ["CUDACHECK"], "lint", "--exit-zero", "--format", "html", "--output-file", "page.html"]
        subprocess.run(command, cwd=root, check=True, capture_output=True)
        page = self.browser.new_page(viewport={"width": width, "height": 800})
        surprises, address = [], (root / "page.html").as_uri()
        page.on("pageerror", surprises.append)
        page.on("console", lambda message: surprises.append(message.text))
        page.on("request", lambda request: request.url == address or surprises.append(request.url))
        self.addCleanup(lambda: self.assertEqual(surprises, []))
        page.goto(address)
        return page

    def test_filters_and_charts_narrow_the_list(self):
        page = self.open(PROJECT)
        count = page.locator("#count")
        steps = [
            (lambda: page.select_option("#priority", "high"), "2 findings in 1 group"),
            (lambda: page.select_option("#origin", "test"), "1 finding in"),
            (lambda: page.select_option("#rule", "unchecked-cleanup"), "1 finding in"),
            (lambda: page.select_option("#fixable", "with a fix"), "3 findings in"),
            (lambda: page.fill("#search", "CORE pick"), "2 findings in"),
            (lambda: page.fill("#search", "nothing"), "No finding matches"),
            (lambda: page.click("#rules >> text=double-free"), "1 finding in"),
        ]
        for act, expected in steps:
            expect(count).to_contain_text("4 findings in 3 groups")
            act()
            expect(count).to_contain_text(expected)
            page.click("text=Clear")
        expect(page.locator("#directories .row")).to_have_text(["src/3", "tests/1"])
        page.click("#directories >> text=src/")
        expect(page.locator("#directories .row")).to_have_text(["core/2", "io/1"])

    def test_a_group_shows_its_cause_source_trace_and_fix(self):
        page = self.open(PROJECT)
        cause, release, twice = (page.locator(".group", has_text=it) for it in ("check.h:1", "release.cu", "twice.cu"))
        for group in (cause, release, twice):
            group.locator("summary").first.click()
        expect(cause.locator("mark")).to_have_text("CHECK")
        expect(cause.locator(".finding")).to_have_count(2)
        expect(release.locator("mark")).to_have_text("cudaFree(p)")
        expect(release.locator(".added")).to_contain_text("CUDA_CHECK_WARN(cudaFree(p));")
        expect(twice.locator("li .place")).to_have_text(["tests/twice.cu:2", "tests/twice.cu:3"])

    def test_hostile_text_stays_text(self):
        name = "<img src=x onerror=alert(1)>.cu"
        page = self.open({name: f'void f() {{\n  cudaFree(get("{MARKUP}")); // \u2028\u202e\n}}\n'})
        page.click(".group summary")
        expect(page.locator("mark")).to_have_text(f'cudaFree(get("{MARKUP}"))')
        expect(page.locator(".code").first).to_contain_text("\\u{2028}\\u{202e}")
        expect(page.locator("#directories .name")).to_have_text(name)
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("script")).to_have_count(2)

    def test_twenty_thousand_findings_build_one_page_at_a_time(self):
        text = "".join(RELEASE.replace("release", f"release{number}") for number in range(100))
        page = self.open({f"part{number}/a.cu": text for number in range(200)})
        expect(page.locator("#count")).to_contain_text("20,000 findings")
        self.assertLess(page.locator("*").count(), 1000)
        page.click("text=Show more")
        expect(page.locator(".group")).to_have_count(100)
        page.fill("#search", "part199/ release99")
        expect(page.locator(".group")).to_have_count(1)

    def test_a_narrow_screen_does_not_scroll_sideways(self):
        page = self.open({"long_" * 30 + "/a.cu": RELEASE.replace("(p)", f"({'p + ' * 50}p)")}, width=380)
        page.click(".group summary")
        expect(page.locator("mark")).to_be_visible()
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 380)

    def test_a_clean_project(self):
        expect(self.open({"a.cu": "int x;\n"}).locator("#count")).to_have_text("No findings")

"""Drives `--format html` in headless Chromium. CUDACHECK names the binary, and `chromium` must be on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

RELEASE = "void release(void* p) {\n  cudaFree(p);\n}\n"
PROJECT = {
    "src/core/check.h": "#define CHECK(c) do { if ((c) != cudaSuccess) { report(c); abort(); } } while (0)\n",
    "src/core/pick.cu": '#include "check.h"\nvoid pick() {\n  CHECK(cudaSetDevice(0));\n  CHECK(cudaSetDevice(1));\n}\n',
    "src/io/release.cu": RELEASE,
    "tests/twice.cu": "void twice(void* p) {\n  (void)cudaFree(p);\n  (void)cudaFree(p);\n}\n",
}
MARKUP = "</script><img src=x onerror=document.title='hit'><!--<script>@DATA@&lt;"
POOL = (
    "struct Pool {\n  void grow(cudaEvent_t done);\n  void* block;\n};\n"
    "void Pool::grow(cudaEvent_t done) {\n  cudaEventRecord(done);\n  cudaStreamWaitEvent(0, done);\n}\n"
)
PICK_IN_TEST = '#include "../src/core/check.h"\nvoid pick_last() {\n  CHECK(cudaSetDevice(7));\n}\n'
LARGER = PROJECT | {"src/pool.cu": POOL, "tests/pick.cu": PICK_IN_TEST}


def rows(page: Page) -> Locator:
    return page.locator(".group > summary")


def view(page: Page) -> tuple[str, list[str]]:
    fields = [field.input_value() for field in page.locator("input, select").all()]
    return page.locator("main").inner_text(), fields


class PageTest(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        assert chromium, "Chromium is not on PATH"
        cls.browser = cls.enterClassContext(sync_playwright()).chromium.launch(executable_path=chromium)

    def lint(self, *flags: str) -> str:
        command = [os.environ["CUDACHECK"], "lint", "--exit-zero", *flags]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def open(self, files: dict[str, str], *flags: str, width: int = 1280) -> Page:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.lint("--format", "html", "--output-file", "page.html", *flags)
        return self.visit((self.root / "page.html").as_uri(), width)

    def visit(self, address: str, width: int = 1280) -> Page:
        page = self.browser.new_page(viewport={"width": width, "height": 800})
        self.addCleanup(page.close)
        surprises: list[object] = []
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("request", lambda request: None if "/page.html" in request.url else surprises.append(request.url))
        self.addCleanup(lambda: self.assertEqual(surprises, []))
        page.goto(address)
        return page

    def test_filters_and_charts_narrow_the_list(self) -> None:
        page = self.open(PROJECT)
        count = page.locator("#count")
        steps: list[tuple[Callable[[], object], str]] = [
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
            page.click("#clear")
        expect(page.locator("#directories .row")).to_have_text(["src/3", "tests/1"])
        page.click("#directories >> text=src/")
        expect(page.locator("#directories .row")).to_have_text(["core/2", "io/1"])

    def test_a_group_shows_its_cause_source_trace_and_fix(self) -> None:
        page = self.open(PROJECT)
        cause, release, twice = (page.locator(".group", has_text=it) for it in ("check.h:1", "release.cu", "twice.cu"))
        for group in (cause, release, twice):
            group.locator("summary").first.click()
        expect(cause.locator("mark")).to_have_text("CHECK")
        expect(cause.locator(".finding")).to_have_count(2)
        expect(release.locator("mark")).to_have_text("cudaFree(p)")
        expect(release.locator(".added")).to_contain_text("CUDA_CHECK_WARN(cudaFree(p));")
        expect(twice.locator("li .place")).to_have_text(["tests/twice.cu:2", "tests/twice.cu:3"])

    def test_hostile_text_stays_text(self) -> None:
        name = "<img src=x onerror=alert(1)>.cu"
        page = self.open({name: f'void f() {{\n  cudaFree(get("{MARKUP}")); // \u2028\u202e\n}}\n'})
        page.click(".group summary")
        expect(page.locator("mark")).to_have_text(f'cudaFree(get("{MARKUP}"))')
        expect(page.locator(".code").first).to_contain_text("\\u{2028}\\u{202e}")
        expect(page.locator("#directories .name")).to_have_text(name)
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("script")).to_have_count(2)

    def test_twenty_thousand_findings_build_one_page_at_a_time(self) -> None:
        text = "".join(RELEASE.replace("release", f"release{number}") for number in range(100))
        page = self.open({f"tests/part{number}/a.cu": text for number in range(200)})
        expect(page.locator("#count")).to_contain_text("20,000 findings")
        self.assertLess(page.locator("*").count(), 1000)
        page.click("text=Show more")
        expect(page.locator(".group")).to_have_count(100)
        rows(page).nth(70).click()
        expect(page).to_have_url(re.compile("open="))
        page.reload()
        expect(page.locator("mark")).to_be_in_viewport()
        page.fill("#search", "part199/ release99")
        expect(page.locator(".group")).to_have_count(1)

    def test_a_narrow_screen_does_not_scroll_sideways(self) -> None:
        folder = "long_" * 30
        text = RELEASE.replace("(p)", f"({'p + ' * 50}p)").replace("release", folder)
        page = self.open({f"{folder}/{folder}.cu": text, f"{folder}/a.f90": "i = cudaFree(p)"}, folder, width=390)
        for summary in page.locator("summary:visible").all():
            summary.click()
        expect(page.locator("mark")).to_be_visible()
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 390)
        cut_off = "[...document.querySelectorAll('body *')].filter((it) => it.scrollWidth > it.clientWidth + 1).length"
        self.assertEqual(page.evaluate(cut_off), 0)

    def test_a_link_a_reload_and_back_give_the_same_view(self) -> None:
        page = self.open(LARGER)
        steps: list[Callable[[], object]] = [
            lambda: page.click("#directories >> text=src/"),
            lambda: page.select_option("#priority", "high"),
            lambda: page.locator("#search").press_sequentially("check.h"),
            lambda: rows(page).first.click(),
            lambda: page.locator(".finding > summary").last.click(),
            lambda: page.click("#clear"),
        ]
        views = []
        for step in steps:
            views.append(view(page))
            before = page.url
            step()
            expect(page).not_to_have_url(before)
            now = view(page)
            self.assertNotEqual(now, views[-1])
            self.assertEqual(view(self.visit(page.url)), now)
            page.reload()
            self.assertEqual(view(page), now)
        for earlier in reversed(views):
            page.go_back()
            self.assertEqual(view(page), earlier)

    def test_a_link_to_what_this_run_lacks_shows_its_filter(self) -> None:
        page = self.visit(self.open(PROJECT).url + "#rule=<img src=x>&open=gone&search=%")
        expect(page.locator("#rule")).to_have_value("<img src=x>")
        expect(page.locator("#count")).to_have_text("No finding matches")

    def test_the_search_finds_all_that_a_row_shows(self) -> None:
        page = self.open(LARGER)
        for words, expected in [
            ("src/core/check.h:1", "3 findings in 1 group"),
            ("`CHECK` evaluates", "3 findings in 1 group"),
            ("pool.cu:7", "1 finding in"),
            ("double-free", "1 finding in"),
            ("Pool::grow", "2 findings in 1 group"),
            ("warning", "3 findings in 2 groups"),
        ]:
            page.fill("#search", words)
            expect(page.locator("#count")).to_contain_text(expected)

    def test_a_row_is_true_of_all_that_it_counts(self) -> None:
        page = self.open(LARGER)
        cause, pool = (rows(page).filter(has_text=it) for it in ("check.h", "pool.cu"))
        expect(cause).to_contain_text("in 2 functions · double-evaluation · error · 2 high, 1 low priority")
        expect(cause).to_contain_text("2 source, 1 test · 3 findings")
        expect(pool).to_contain_text("cudaEventRecord is discarded, and 1 more in its function")
        expect(pool).to_contain_text("in Pool::grow · unchecked-call · warning · normal priority · 2 findings")
        page.select_option("#origin", "test")
        # The cause came first, but what is left of it is low.
        expect(rows(page)).to_contain_text(["normal priority", "in pick_last · double-evaluation · error · low"])

    def test_the_first_five_are_those_of_the_summary(self) -> None:
        grow = "void grow(void** p) {\n  cudaMalloc(p, 1);\n}\n"
        launch = "void run(int n) {\n  k<<<n, 1>>>();\n}\n"
        page = self.open(LARGER | {f"src/grow{number}.cu": grow for number in range(3)} | {"src/run.cu": launch})
        first = re.findall(r"^\d\. (\S+)", self.lint("--format", "summary"), re.MULTILINE)
        self.assertEqual(rows(page).locator(".place").all_inner_texts()[:5], first)

    def test_it_says_what_ran_and_why_a_finding_hurts(self) -> None:
        page = self.open(PROJECT, "--select", "unchecked-c*", "src/io", "tests")
        expect(page.locator("#run summary")).to_have_text(re.compile(r"Version \d.* 2 of \d+ rules on src/io, tests"))
        expect(page.locator("#run b")).to_have_text(["unchecked-cleanup", "unchecked-call"])
        rows(page).first.click()
        expect(page.locator(".label")).to_contain_text("surfaces in unrelated code")
        harm = page.locator(".harm").inner_text()
        rule = (Path(__file__).parents[2] / "rules/unchecked-cleanup.md").read_text()
        self.assertTrue(harm and " ".join(rule.replace("`", "").split()).count(f"Why it hurts {harm}"), harm)

    def test_any_folder_can_be_reached_from_the_chart(self) -> None:
        page = self.open({f"part{number:02}/a.cu": RELEASE for number in range(30)})
        page.click("#directories >> text=21 others")
        page.click("#directories >> text=part29/")
        expect(rows(page)).to_contain_text(["part29/a.cu:2"])
        expect(page.locator("#count")).to_contain_text("1 finding in")

    def test_a_clean_project(self) -> None:
        expect(self.open({"a.cu": "int x;\n"}).locator("#count")).to_have_text("No findings")

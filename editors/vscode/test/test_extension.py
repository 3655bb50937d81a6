"""Drives the packaged extension. scripts/code_server_tests.sh builds the packages and runs this."""

import os
import unittest
from pathlib import Path

from playwright.sync_api import expect
from window import window

PACKAGES = Path(os.environ["PACKAGES"])
FAULTY = "void release(void* p) {\n  cudaFree(p);\n}\n"
CHECK = "#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n"
LANGUAGES = {
    "plain.c": FAULTY,
    "host.cpp": FAULTY,
    "port.hip": FAULTY.replace("cuda", "hip"),
    "pool.py": "from cuda.bindings import runtime\n\ndef release(p):\n    runtime.cudaFree(p)\n",
    "core.pyx": "from cuda.bindings cimport cyruntime\n\ncdef void release(void* p):\n    cyruntime.cudaFree(p)\n",
}


class BundledTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        files = {
            "typed.cu": "void release(void* p) {\n  \n}\n",
            "saved.cpp": FAULTY,
            "linked.cu": FAULTY,
            "check.h": CHECK,
            "user.cu": '#include "check.h"\nvoid release(void* p) {\n  CHECK(cudaFree(p));\n  cudaFreeHost(p);\n}\n',
        }
        settings = {"[cpp]": {"editor.codeActionsOnSave": {"source.fixAll.cudacheck": "explicit"}}}
        cls.window = cls.enterClassContext(window(PACKAGES / "bundled.vsix", files | LANGUAGES, settings))

    def setUp(self):
        (self.window.project / "cuda_check_warn.h").unlink(missing_ok=True)
        self.addCleanup(self.close_editors)

    def close_editors(self):
        self.window.command("View: Close All Editors")
        expect(self.window.problems()).to_have_count(0)

    def test_type_see_a_finding_and_apply_its_fix(self):
        window, keyboard = self.window, self.window.page.keyboard
        window.open("typed.cu")
        keyboard.press("ArrowDown")
        keyboard.press("End")
        keyboard.type("cudaFree(p);")
        expect(window.problems()).to_contain_text(["unchecked-cleanup"])
        keyboard.press("Control+.")
        expect(window.page.locator(".action-widget .focused")).to_contain_text("Fix: wrap it in")
        keyboard.press("Enter")
        expect(window.problems()).to_have_count(0)
        keyboard.press("Control+s")
        self.assertIn('#include "cuda_check_warn.h"', window.saved("typed.cu", "CUDA_CHECK_WARN(cudaFree(p));"))
        window.saved("cuda_check_warn.h", "#define CUDA_CHECK_WARN(")

    def test_fix_on_save(self):
        window = self.window
        window.open("saved.cpp")
        expect(window.problems()).to_have_count(1)
        window.page.keyboard.type("int edited;")
        window.page.keyboard.press("Control+s")
        self.assertIn("CUDA_CHECK_WARN(cudaFree(p));", window.saved("saved.cpp", "int edited;"))
        window.saved("cuda_check_warn.h", "#define CUDA_CHECK_WARN(")

    def test_a_finding_links_to_its_rule(self):
        self.window.open("linked.cu")
        self.window.problems().get_by_text("unchecked-cleanup").click()
        page = self.window.page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(page.locator("h1")).to_contain_text("unchecked-cleanup")

    def test_a_header_that_changes_on_disk_updates_its_user(self):
        self.window.open("user.cu")
        expect(self.window.problems().filter(has_text="unchecked-cleanup")).to_have_count(1)
        self.window.write("check.h", "#define CHECK(call) assert((call) == cudaSuccess)\n")
        expect(self.window.problems().filter(has_text="call-in-assert")).to_have_count(1)

    def test_each_language_gets_findings(self):
        for name in LANGUAGES:
            with self.subTest(name):
                self.window.open(name)
                expect(self.window.problems()).to_contain_text(["unchecked-cleanup"])
                self.close_editors()


class BareTest(unittest.TestCase):
    def test_it_says_that_there_is_no_program_until_the_setting_names_one(self):
        bare = self.enterContext(window(PACKAGES / "bare.vsix", {"a.cu": FAULTY}))
        bare.open("a.cu")
        expect(bare.notification("bundles no cudacheck")).to_be_visible()
        bare.configure({"cudacheck.path": "tools/missing"})
        expect(bare.notification("tools/missing was not found")).to_be_visible()
        (bare.project / "tools").symlink_to(Path(os.environ["CUDACHECK"]).parent)
        bare.configure({"cudacheck.path": f"tools/{Path(os.environ['CUDACHECK']).name}"})
        expect(bare.problems()).to_contain_text(["unchecked-cleanup"])

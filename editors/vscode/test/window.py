"""A window of code-server in headless Chromium, with one extension and a project of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

# Only so that a test that hangs fails.
PATIENCE_SECONDS = 120
# So that a key types itself and nothing else.
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.autoClosingBrackets": "never",
    "editor.quickSuggestions": {"other": "off"},
    "files.autoSave": "off",
    "git.enabled": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


class Window:
    def __init__(self, page, project):
        self.page, self.project = page, project

    def write(self, name, text):
        (self.project / name).parent.mkdir(exist_ok=True)
        (self.project / name).write_text(text)

    def configure(self, settings):
        self.write(".vscode/settings.json", json.dumps(settings))

    def pick(self, typed, label):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(typed)
        self.page.locator(".quick-input-list .monaco-list-row", has_text=label).first.click()

    def command(self, title):
        self.pick(f">{title}", title)

    def open(self, name):
        self.pick(name, name)
        expect(self.page.locator(".tab.active", has_text=name)).to_be_visible()
        expect(self.page.locator(f".monaco-editor.focused[data-uri$='{name}']")).to_be_visible()

    def problems(self):
        return self.page.locator(".markers-panel .marker-message-details-container:has(.marker-code)")

    def notification(self, text):
        return self.page.locator(".notification-list-item-message", has_text=text).first

    def saved(self, name, wanted):
        """The file's text, once it holds what is wanted."""
        path, deadline = self.project / name, time.monotonic() + PATIENCE_SECONDS
        while not (path.exists() and wanted in path.read_text()):
            assert time.monotonic() < deadline, f"{name} never held {wanted!r}"
            self.page.wait_for_timeout(100)
        return path.read_text()


@contextmanager
def window(package, files, settings=None):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "Chromium is not on PATH"
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        project = home / "project"
        subprocess.run(["git", "init", "--quiet", project], check=True)
        for name, text in files.items():
            (project / name).write_text(text)
        (home / "data/User").mkdir(parents=True)
        (home / "data/User/settings.json").write_text(json.dumps(SETTINGS | (settings or {})))

        # With no gallery it asks no marketplace.
        environment = os.environ | {"EXTENSIONS_GALLERY": "{}"}
        code = ["code-server", "--config", home / "config.yaml", "--user-data-dir", home / "data"]
        code += ["--extensions-dir", home / "extensions"]
        subprocess.run([*code, "--install-extension", package], env=environment, check=True, capture_output=True)
        code += ["--bind-addr", "127.0.0.1:0", "--disable-proxy", "--disable-telemetry", "--disable-update-check"]
        code += ["--disable-workspace-trust", "--idle-timeout-seconds", str(2 * PATIENCE_SECONDS)]
        password = os.urandom(16).hex()
        log = home / "log"
        server = subprocess.Popen(
            code,
            env=environment | {"PASSWORD": password},
            stdout=stack.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        stack.callback(server.wait)
        stack.callback(os.killpg, server.pid, signal.SIGKILL)
        while not (address := re.search(r"listening on (http://\S+)", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.1)

        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1100, "height": 700})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        page.request.post(f"{address[1]}login", form={"password": password})
        page.goto(f"{address[1]}?folder={project}")
        expect(page.locator(".explorer-item").first).to_be_visible()
        opened = Window(page, project)
        opened.command("Problems: Focus on Problems View")
        yield opened

import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.served import serving

QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
PATIENCE_MILLISECONDS = 30_000


@pytest.fixture
def serve(embedded):
    """Serves a new store with these calls. Turns spell out their claims, unless `scripted=False`."""
    with ExitStack() as stack:

        def start(*calls, scripted=True, **settings):
            store = embedded(scripted=scripted, **settings).ingest([e for entries in calls for e in entries])
            return stack.enter_context(serving(store))

        yield start


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: while Playwright is open, this thread cannot run another event loop."""
    found = subprocess.run([Path(__file__).with_name("chromium.sh")], capture_output=True, text=True)
    if found.returncode:
        pytest.fail(found.stderr, pytrace=False)
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=found.stdout.strip(), args=QUIET.split()) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser, serve):
    """A new tab. The test fails if a script throws, opens an alert or breaks the content security policy."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-GB") as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []

import shutil

import pytest
from playwright.sync_api import sync_playwright
from report import examples


@pytest.fixture(scope="package")
def shoot():
    return examples.shoot_run()


@pytest.fixture(scope="package")
def keeper(tmp_path_factory):
    return examples.keeper_run(tmp_path_factory.mktemp("keeper"))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # With none on the PATH, Playwright looks for the one that it installs.
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page from a file. Any console message, dialog or request fails the test."""
    faults = []
    file = tmp_path / "report.html"
    page = browser.new_page()
    page.set_default_timeout(10_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or faults.append(r))

    def open_page(html):
        file.write_text(html, "utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if executable is None:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser):
    """Open a file offline. The page must log no error and request no other URL."""
    context, failures = browser.new_context(offline=True, has_touch=True), []

    def open_file(path, fragment="", size=(1200, 800)):
        page = context.new_page()
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        page.on("pageerror", lambda error: failures.append(error))
        page.on("console", lambda message: message.type == "error" and failures.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or failures.append(request.url)
        )
        page.goto(f"{path.as_uri()}#{fragment}")
        page.frames[-1].wait_for_selector("main[aria-busy=false]")
        return page

    yield open_file
    context.close()
    assert not failures

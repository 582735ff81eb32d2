"""The page in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

WIDE, NARROW = 1280, 380


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # where Chromium has no sandbox
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, chromium_sandbox=not as_root)


@pytest.fixture(params=[WIDE, NARROW])
def page(browser, full, tmp_path, request):
    """The report, away from its folder. Any message, dialog or request fails the test."""
    address = shutil.copy(full.folder / "report.html", tmp_path / "sent.html").as_uri()
    page, events = browser.new_page(viewport={"width": request.param, "height": 800}), []
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(event))
    page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith((address, "data:")) or events.append(sent))
    page.goto(address)
    yield page
    page.close()
    assert events == []


def test_the_answer_is_on_the_first_screen_and_links_lead_to_their_sections(page):
    expect(page.locator(".score")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    links = page.locator("nav a:visible").all()
    assert len(links) >= 4
    for link in reversed(links):
        link.click()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()


def test_hovering_names_a_region_and_its_value(page):
    figure = page.locator("figure", has_text="Thickness by group")
    for name in ("Left insula", "Right supramarginal", "Left insula"):
        figure.locator(".region", has_text=f"{name}:").first.hover()
        expect(page.locator("#tip")).to_be_in_viewport(ratio=1)
        label, value = page.locator("#tip").inner_text().split(": ")
        assert label == name
        assert 1 < float(value) < 5
    page.locator("h1").hover()
    expect(page.locator("#tip")).to_be_hidden()


def test_no_label_is_cut_off_by_its_figure(page):
    cut = """[...document.querySelectorAll("svg text")].filter(text => {
        const own = text.getBoundingClientRect(), all = text.closest("svg").getBoundingClientRect();
        return own.left < all.left - 1 || own.right > all.right + 1
            || own.top < all.top - 1 || own.bottom > all.bottom + 1;
    }).map(text => text.textContent)"""
    assert page.locator("svg text").count() > 100
    assert page.evaluate(cut) == []


@pytest.mark.parametrize("page", [WIDE], indirect=True)
def test_folded_tables_open_for_printing(page):
    folded = page.locator("details:not([open])")
    count = folded.count()
    page.evaluate("""addEventListener("beforeprint", () => {
        window.foldedOnPaper = document.querySelectorAll("details:not([open])").length;
    })""")
    assert page.pdf(page_ranges="1").startswith(b"%PDF")
    assert page.evaluate("foldedOnPaper") == 0
    assert folded.count() == count > 0

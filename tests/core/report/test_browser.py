"""The page in Chromium, on a desktop and on a phone."""

import io
import os
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from report_studies import CONTROL

WIDE, NARROW = 1280, 390
UNFOLD = "document.querySelectorAll('details').forEach(details => details.open = true)"
desktop_only = pytest.mark.parametrize("page", [WIDE], indirect=True)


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
    page, events = (
        browser.new_page(
            viewport={"width": request.param, "height": 800},
            permissions=["clipboard-read", "clipboard-write"],
        ),
        [],
    )
    own = (address, "data:", "blob:")
    for kind in ("console", "pageerror"):
        page.on(kind, lambda event: events.append(event))
    page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(own) or events.append(sent))
    page.goto(address)
    yield page
    page.close()
    assert events == []


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_label(button, exact=True).first.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def copied(page, button, kind="text/plain"):
    pressed = page.get_by_label(button, exact=True).first
    pressed.click()
    expect(pressed).to_have_text("Copied")
    read = "async kind => (await (await navigator.clipboard.read())[0].getType(kind)).text()"
    return page.evaluate(read, kind)


def test_the_answer_is_on_the_first_screen_and_every_figure_is_legible(page):
    expect(page.locator(".reply").first).to_be_in_viewport()
    for link in reversed(page.locator("nav > ul > li > a").all()):
        link.click()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    links = page.evaluate("[...document.links].map(link => link.hash.slice(1))")
    assert set(links) <= set(ids)
    texts = page.evaluate("""[...document.querySelectorAll("svg text")].map(text => {
        const svg = text.closest("svg"), own = text.getBoundingClientRect();
        const all = svg.getBoundingClientRect(), zoom = all.width / svg.viewBox.baseVal.width;
        const cut = own.left < all.left - 1 || own.right > all.right + 1
            || own.top < all.top - 1 || own.bottom > all.bottom + 1;
        return [text.textContent, parseFloat(getComputedStyle(text).fontSize) * zoom, cut];
    })""")
    assert len(texts) > 200
    assert [text for text, pixels, cut in texts if cut or pixels < 9.5] == []


def test_hovering_names_a_region_and_explains_a_word(page, full):
    page.get_by_text("Each group's mean of each measure").click()
    figure, tip = page.locator("figure", has_text="Thickness by group"), page.locator("#tip")
    controls = full.features[full.record.participants["group"] == CONTROL].mean()
    for name, column in [("Left insula", "lh_insula"), ("Right precuneus", "rh_precuneus")] * 2:
        text = f"{name}, thickness: {controls[f'{column}_thickness']:.2f} mm ({CONTROL})"
        regions = figure.locator(".region", has_text=text).all()
        max(regions, key=lambda region: region.bounding_box()["height"]).hover()
        expect(tip).to_have_text(text)
        expect(tip).to_be_in_viewport(ratio=1)
    page.locator("h1").hover()
    expect(tip).to_be_hidden()
    for word, meaning in {"leaky": "even on noise", "pattern": "follows the model"}.items():
        page.locator(".term:visible", has_text=word).first.click()
        expect(tip).to_contain_text(meaning)
        expect(tip).to_be_in_viewport(ratio=1)


def test_the_keyboard_explains_a_word_and_chooses_a_pipeline_in_every_menu(page, full):
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # skips the contents
    page.keyboard.press("Tab")
    expect(page.locator("#tip")).to_contain_text("made again inside each fold")
    page.keyboard.press("Escape")
    expect(page.locator("#tip")).to_be_hidden()

    results, drivers = page.locator(".choice").all()
    areas = full.summary.query("protocol == 'nested'").set_index("classifier")["auc"]
    results.locator("select").focus()
    for _ in range(2):
        page.keyboard.press("ArrowDown")
        name = results.locator("select").input_value().removesuffix(" (best)")
        expect(results.locator("svg").first).to_contain_text(f"{name}, AUC {areas[name]:.3f}")
        assert drivers.locator("select").input_value().startswith(name)
    file, content = saved(page, "SVG: By region and measure")
    assert file.endswith(f"{name}-by-region-and-measure.svg") and b"Thickness" in content
    drivers.locator("select").focus()
    page.keyboard.press("Home")
    expect(results.locator("svg").first).to_contain_text("Headline, AUC")
    expect(drivers.locator("select")).to_be_in_viewport()


def test_tables_figures_and_methods_are_copied_and_saved(page, full):
    name, content = saved(page, "CSV: Table 1. The cohort")
    stored = pd.read_csv(full.folder / "tables" / name, dtype=str)
    assert pd.read_csv(io.BytesIO(content), dtype=str).equals(stored)
    pasted = io.StringIO(copied(page, "Copy: Table 1. The cohort"))
    assert pd.read_csv(pasted, sep="\t", dtype=str).equals(stored)
    assert ">'=1+1 &amp; co" in copied(page, "Copy: Table 1. The cohort", "text/html")

    svg = ElementTree.fromstring(saved(page, "SVG: Where the signal is")[1])
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    assert "The General Hospital Corporation" in svg[0].text
    image = Image.open(io.BytesIO(saved(page, "PNG: Where the signal is")[1]))
    assert image.width == 1050 and len(image.getcolors(2**24)) > 200
    assert "PNG" in copied(page, "Copy: ROC curve", "image/png")[:5]

    assert "nested cross-validation (Varma and Simon, 2006)" in copied(page, "Copy: methods")
    for button in ("Markdown: methods", "BibTeX: methods"):
        name, content = saved(page, button)
        assert content.decode() == (full.folder / name).read_text("utf-8")


def test_axe_finds_no_violation(page):
    page.evaluate(UNFOLD)
    page.evaluate(
        "document.querySelectorAll('svg').forEach(svg => svg.replaceChildren())"
    )  # images
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()


@desktop_only
def test_folded_parts_open_for_printing(page):
    folded = page.locator("details:not([open])")
    count = folded.count()
    page.evaluate("""addEventListener("beforeprint", () => {
        window.foldedOnPaper = document.querySelectorAll("details:not([open])").length;
    })""")
    assert page.pdf(page_ranges="1").startswith(b"%PDF")
    assert page.evaluate("foldedOnPaper") == 0
    assert folded.count() == count > 0

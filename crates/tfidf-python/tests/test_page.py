"""The search page of `tfidf serve`, in headless Chromium and Firefox."""

import math
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright
from server_process import SAMPLE_FLAGS, load_sample, run_command, start_server

MARKUP = [
    "<script>window.ran = 1</script>",
    '"><img src=x onerror="window.ran = 1">',
    "</mark></li><svg onload=window.ran=1>&amp;",
    "javascript:window.ran=1//?a=b&k=1#'`${x}`",
]
PHONE_WIDTH = 390
expect.set_options(timeout=20_000)
# Replaces `fetch` for one endpoint, until `restoreFetch()`. A response never arrives for status 0.
MOCK_ENDPOINT = """([endpoint, status]) => {
  const original = window.fetch;
  window.restoreFetch = () => { window.fetch = original; };
  window.fetch = (url, options) => url !== endpoint ? original(url, options)
    : status ? Promise.resolve(new Response('{"error": "mock failure"}', { status }))
    : new Promise((_, reject) => options.signal.addEventListener("abort", reject));
}"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request: pytest.FixtureRequest) -> Iterator[Browser]:
    names = [request.param + suffix for suffix in ["", "-esr", "-browser"]]
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{request.param} is not on PATH")
    with sync_playwright() as playwright:
        # This channel drives an unmodified Firefox, through WebDriver BiDi.
        channel = "moz-firefox" if request.param == "firefox" else None
        yield playwright[request.param].launch(executable_path=executable, channel=channel)


@pytest.fixture(scope="module")
def index(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("sample")
    run_command("build", path, "-", *SAMPLE_FLAGS, records=load_sample())
    return path


@pytest.fixture(scope="module")
def url(index: Path) -> Iterator[str]:
    with start_server(index, "--weighting", "bm25") as url:
        yield url


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A tab that must have no script error, no policy violation and no request to another host."""
    with browser.new_context() as context:
        page, errors, hosts = context.new_page(), [], set()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        yield page
        assert (errors, len(hosts - {""})) == ([], 1)


def expect_ids(page: Page, ids: list[str]) -> None:
    expect(page.locator(".hit code")).to_have_text(ids)


def expect_hits(page: Page, hits: list[Any]) -> None:
    assert hits
    expect_ids(page, [hit["id"] for hit in hits])
    expect(page.locator(".score")).to_have_text([f"{hit['score']:.3f}" for hit in hits])


def expect_no_overflow(page: Page) -> None:
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def get_box(locator: Locator) -> Any:
    return locator.evaluate("element => element.getBoundingClientRect().toJSON()")


def expect_consistent_factors(hit: Locator) -> None:
    """Each row's factors must give its part, and the parts must sum to the displayed score."""
    rows = [row.locator("td").all_text_contents() for row in hit.locator("tbody tr").all()]
    for *factors, norm, part in filter(all, rows):
        product = math.prod(map(float, factors)) / float(norm)
        assert product == pytest.approx(float(part), rel=0.05)
    score = hit.locator(".score").inner_text()
    assert sum(float(row[-1]) for row in rows) == pytest.approx(float(score), abs=0.005)
    assert float(hit.locator("tfoot td").last.inner_text()) == float(score)


def test_controls_search_and_the_address_stores_them(page: Page, url: str, index: Path) -> None:
    search = ["search", index, "water bread"]
    page.goto(url)
    page.get_by_label("Query").fill("water bread ")
    expect_hits(page, run_command(*search))
    page.get_by_label("bm25").check()
    search += ["--weighting", "bm25"]
    expect_hits(page, run_command(*search))
    page.get_by_role("checkbox", name="cooking").click()
    search += ["--filter", "topic=cooking"]
    expect_hits(page, run_command(*search))
    page.get_by_label("every word").check()
    page.get_by_label("without").fill("soda")
    narrowed = run_command(*search, "--all", "--without", "soda")
    expect_hits(page, narrowed)
    page.wait_for_function("() => location.search.includes('soda')")

    page.reload()
    expect_hits(page, narrowed)
    expect(page.get_by_role("checkbox", name="cooking")).to_be_checked()
    page.evaluate("history.go(-2)")
    expect_hits(page, run_command(*search))
    expect(page.get_by_label("every word")).not_to_be_checked()


def test_prefixes_typos_and_phrases(page: Page, url: str, index: Path) -> None:
    page.goto(url)
    query = page.get_by_label("Query")
    query.fill("moon sourd")
    expect_hits(page, run_command("search", index, "moon sourd", "--prefix"))
    query.fill('"wild yeast"')
    expect_ids(page, ["sourdough"])
    query.fill("yaest ")
    page.locator("#note").get_by_role("link", name="yeast").click()
    expect_hits(page, run_command("search", index, "yeast"))
    query.fill("yeast AND (bread")
    expect(page.locator("#note")).to_contain_text("Searched as plain text")


def test_browsing_with_facets_ranges_and_sorting(page: Page, url: str) -> None:
    sample = load_sample()
    page.goto(url)
    expect_ids(page, [record["id"] for record in sample[:10]])
    page.get_by_role("checkbox", name="cooking").click()
    selected = [record for record in sample if record["topic"] == "cooking"]
    expect_ids(page, [record["id"] for record in selected[:10]])
    for topic in {record["topic"] for record in sample}:
        count = sum(record["topic"] == topic for record in sample)
        expect(page.locator("label", has_text=topic).locator(".count")).to_have_text(str(count))
    for label, value in [("minutes from", "2"), ("day to", "2024-04-15")]:
        page.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Enter")
    page.get_by_label("sort").select_option("minutes:desc")
    selected = [r for r in selected if r["minutes"] >= 2 and r["day"] < "2024-04-16"]
    expect_ids(page, [record["id"] for record in reversed(selected)])


def test_an_empty_result_shows_its_cause(page: Page, url: str) -> None:
    page.goto(f"{url}?q=the")
    expect(page.locator("#cause")).to_contain_text("stop words")
    page.goto(f"{url}?q=sourd")
    expect_ids(page, ["sourdough"])
    page.goto(f"{url}?offset=5000")
    expect(page.locator("#status")).to_contain_text("31–40 of 40")
    page.goto(f"{url}?q=sourdough&filter=topic=absent")
    expect(page.locator("#cause")).to_contain_text("exclude 1 document")
    page.get_by_role("link", name="Remove topic: absent").click()
    expect_ids(page, ["sourdough"])


def test_a_bar_is_divided_like_its_score(page: Page, url: str, index: Path) -> None:
    page.goto(f"{url}?q=yeast+bread")
    hits = run_command("search", index, "yeast bread")
    expect_hits(page, hits)
    scale = get_box(page.locator(".track").first)["width"] / hits[0]["score"]
    for hit, item in zip(hits, page.locator(".hit").all(), strict=True):
        widths = [get_box(part)["width"] for part in item.locator(".bar span").all()]
        parts = map(float, item.locator(".contributions b").all_text_contents())
        assert widths == pytest.approx([scale * part for part in parts], abs=3)
        assert sum(widths) == pytest.approx(scale * hit["score"], abs=3)


@pytest.mark.parametrize("query", ["q=yeast+bread&weighting=bm25", "id=sourdough"])
def test_the_factors_add_up_and_fit_a_phone(page: Page, url: str, query: str) -> None:
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
    page.goto(f"{url}?{query}")
    hit = page.locator(".hit").first
    hit.locator(".open").click()
    expect(hit.locator(".text mark", has_text="yeast").first).to_be_visible()
    expect_consistent_factors(hit)
    assert get_box(hit.locator("table"))["right"] < get_box(hit)["right"] < PHONE_WIDTH
    expect_no_overflow(page)


def test_the_keyboard_alone_opens_a_hit_and_returns(page: Page, url: str, index: Path) -> None:
    page.goto(f"{url}?q=moon")
    expect_hits(page, run_command("search", index, "moon"))
    page.keyboard.type("/bread ")
    for key in ["ArrowDown", "Enter"]:
        page.keyboard.press(key)
    hits = run_command("search", index, "bread")
    expect_hits(page, hits)
    expect(page.locator(".open").first).to_have_attribute("aria-expanded", "true")
    for key in ["ArrowDown", "ArrowDown", "ArrowUp", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect_ids(page, [hit["id"] for hit in run_command("similar", index, hits[1]["id"])])
    page.evaluate("history.back()")
    expect_hits(page, hits)
    expect(page.locator(".open").first).to_have_attribute("aria-expanded", "true")
    expect(page.locator(".similar").nth(1)).to_be_focused()


def test_failures_are_shown_in_view_until_they_end(page: Page, url: str) -> None:
    page.add_init_script(f"({MOCK_ENDPOINT})(['info', 503])")
    page.goto(url)
    expect(page.get_by_role("alert")).to_contain_text("mock failure")
    expect(page.get_by_label("Query")).to_be_visible()
    page.evaluate("restoreFetch()")
    expect(page.locator(".hit")).to_have_count(10)

    page.evaluate(MOCK_ENDPOINT, ["search", 500])
    page.locator(".open").nth(8).click()
    expect(page.locator(".hit .error")).to_be_in_viewport()
    page.evaluate("restoreFetch()")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".text")).to_contain_text(load_sample()[8]["text"])

    page.evaluate(MOCK_ENDPOINT, ["search", 0])
    page.evaluate("""() => {
      const timeout = (window.timeout = new AbortController());
      AbortSignal.timeout = () => window.timeout.signal;
    }""")
    page.get_by_label("Query").fill("sourdough")
    expect(page.locator("#status")).to_have_text("Searching…")
    page.evaluate("timeout.abort(); timeout = new AbortController(); restoreFetch()")
    expect(page.get_by_role("alert")).to_contain_text("did not respond")
    expect(page.locator(".hit")).to_have_count(0)
    page.get_by_role("button", name="Retry").click()
    expect_ids(page, ["sourdough"])
    expect(page.locator(".error")).to_have_count(0)


def test_a_commit_refreshes_the_counts_but_not_an_open_score(page: Page, tmp_path: Path) -> None:
    run_command("build", tmp_path, "-", *SAMPLE_FLAGS, records=load_sample())
    with start_server(tmp_path) as url:
        page.goto(f"{url}?q=yeast+bread")
        expect(page.locator("#corpus")).to_contain_text("40 documents")
        added = [{"id": f"beer-{n}", "topic": "brewing", "text": "yeast"} for n in range(30)]
        run_command("add", tmp_path, "-", records=added)
        while page.evaluate("fetch('info').then((r) => r.json())")["documents"] != 70:
            page.wait_for_timeout(50)
        page.locator(".open").first.click()
        expect_consistent_factors(page.locator(".hit").first)
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#corpus")).to_contain_text("70 documents")
        expect(page.locator("label", has_text="brewing")).to_have_text("brewing30")


def test_unusual_text_stays_text_and_fits_a_phone(page: Page, tmp_path: Path) -> None:
    field = "b&\"'"
    records = [{"id": text, "text": f"{text} window {'w' * 300}", field: text} for text in MARKUP]
    records += [
        {"id": "x" * 4000, "text": "layout z" + "\u0301" * 300},
        {"id": "rtl", "title": "שלום עולם", "text": "layout"},
        {"id": "faint", "text": "needle " + " ".join(f"w{n}" for n in range(20_000))},
    ]
    flags = ["--filter-field", field, "--store-field", field, "--store-field", "title"]
    run_command("build", tmp_path, "-", *flags, records=records)
    page.set_viewport_size({"width": 320, "height": 640})
    with start_server(tmp_path) as url:
        for text in MARKUP:
            page.goto(f"{url}?{urlencode({'q': text, 'filter': f'{field}={text}'})}")
            expect(page.locator(".open")).to_have_text([text])
            expect(page).to_have_title(f"{text} · tfidf")
            page.locator("summary").click()
            page.locator(".open").click()
            expect(page.locator(".text")).to_contain_text(text)
            expect_no_overflow(page)
            assert page.locator("main").locator("script, img, svg[onload]").count() == 0
            page.locator(".similar").click()
            expect(page.locator("#status bdi")).to_have_text(text)
            assert parse_qs(urlsplit(page.url).query)["id"] == [text]
        page.goto(f"{url}?{urlencode({'id': '<img src=x>'})}")
        expect(page.get_by_role("alert")).to_contain_text('"<img src=x>"')

        page.goto(f"{url}?q=layout")
        expect(page.locator("h2", has_text="שלום")).to_have_css("direction", "rtl")
        assert all(get_box(hit)["height"] < 250 for hit in page.locator(".hit").all())
        expect_no_overflow(page)
        page.goto(f"{url}?q=needle")
        expect(page.locator(".score")).to_have_text("0.00707")


@pytest.mark.parametrize(("color_scheme", "width"), [("light", 1100), ("dark", PHONE_WIDTH)])
def test_axe_finds_no_violation(page: Page, url: str, color_scheme: str, width: int) -> None:
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{url}?q=yaest+bread&filter=topic=cooking")
    page.evaluate(
        "(scheme) => { document.documentElement.style.colorScheme = scheme; }", color_scheme
    )
    page.locator(".open").first.click()
    expect(page.locator(".text")).to_be_visible()
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def test_the_page_asks_for_the_token(page: Page, index: Path, tmp_path: Path) -> None:
    # The encoding and line ending that Windows PowerShell writes.
    (tmp_path / "token").write_bytes("secret\r\n".encode("utf-16"))
    with start_server(index, "--token-file", tmp_path / "token") as url:
        page.goto(f"{url}?q=moon")
        token = page.get_by_label("Access token")
        token.fill("wrong")
        token.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That is not this server's token.")
        token.fill("secret")
        token.press("Enter")
        expect_hits(page, run_command("search", index, "moon"))
        assert "secret" not in page.url

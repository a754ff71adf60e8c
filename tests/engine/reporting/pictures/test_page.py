"""The page in Chromium."""

import re
import shutil

import pytest

from support.vscode import browser_page

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
EDITOR = "window.sent = []; acquireVsCodeApi = () => ({ postMessage: (m) => sent.push(m) })"


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def show(browser, session, tmp_path):
    """Opens what a command writes. The page must neither complain nor fetch anything."""
    page, path, heard = browser.new_page(), tmp_path / "page.html", []
    page.on("console", lambda message: heard.append(message.text))
    page.on("pageerror", lambda error: heard.append(str(error)))
    page.on("request", lambda request: heard.append(request.url))

    def opened(command, editor=False):
        session.execute(f"{command} -o {path}")
        page.add_init_script(EDITOR if editor else "")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert heard == [path.as_uri()]


def test_awkward_text_stays_text(show, awkward):
    says = f"says({awkward[1][2:-2]})"
    page = show(f"check [] ~ {says}\nshow trace")
    assert page.title() == f"[] ~ {says} fails"
    page.click("#next")
    assert page.text_content("#term") == awkward[1]
    assert page.text_content("#propositions") == f"✓ {says}"
    assert page.text_content("#steps .rule") == "<i>&\\N"
    assert page.locator("b, i").count() == 0
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")


def test_stepping_through_a_trace_in_a_large_graph(show, session):
    verdict = session.execute("load peterson\ninit start(3)\ncheck trying(1) |-> critical(1)")
    evidence = verdict.facts()["evidence"]
    run = [*evidence["prefix"], *evidence["cycle"], evidence["cycle"][0]]
    page = show("show graph", editor=True)
    expect(page.locator("#back")).to_be_disabled()
    for step in run:
        assert page.text_content("#term") == step["state"]
        expect(page.locator(".node.current")).to_be_in_viewport(ratio=1)
        page.keyboard.press("ArrowRight")
    expect(page.locator("#next")).to_be_disabled()
    assert page.locator("li.loop").count() == len(evidence["cycle"])
    page.click("#back")
    assert page.text_content("#term") == run[-2]["state"]
    page.click("#steps li:nth-child(2) a")
    assert page.text_content("li.current .added") == "announce"
    place = verdict.places()[0].span
    assert page.evaluate("sent") == [{"type": "open", "file": place.file, "line": place.start.line}]


def test_exploring_a_graph(show):
    page = show("load counter\ninit 0 of 3\nshow graph")
    expect(page.locator("#trace")).to_be_hidden()
    last = page.locator("#n3")
    last.click()
    assert (page.text_content("#term"), page.text_content("#propositions")) == ("3 of 3", "✓ full")
    page.click("#successors button")
    assert page.text_content("#term") == "0 of 3"

    before = last.bounding_box()
    page.mouse.move(100, 300)
    page.mouse.down()
    page.mouse.move(160, 280, steps=3)
    page.mouse.up()
    after = last.bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((60, -20), abs=1)
    page.keyboard.press("+")
    assert last.bounding_box()["width"] == pytest.approx(1.3 * before["width"], rel=0.02)
    page.click("#fit")
    assert last.bounding_box() == pytest.approx(before)

    page.keyboard.press("/")
    page.keyboard.type("2 OF")
    assert (page.text_content("#found"), page.text_content("#term")) == ("1 of 1", "2 of 3")


def test_a_page_holds_a_graph_of_thousands_of_edges(show, session):
    page = show("load dining\ninit table(6)\ncheck [] ~ deadlock\nshow graph")
    assert page.locator(".node:not([id^=node])").count() == 3**6
    assert page.locator(".edge:not([id^=edge])").count() > 3000
    assert page.locator(".edge.path").count() == 6
    page.fill("#search", "deadlock")
    assert page.text_content("#found") == "1 of 2"
    expect(page.locator(".node.current")).to_be_in_viewport(ratio=1)


def test_the_search_ignores_spacing_and_reports_a_cut(show):
    page = show("load dining\ninit table(5)\ncheck [] ~ deadlock\nshow trace")
    scope = f"(this page has only {page.locator('.node:not([id^=node])').count()} of 243 states)"
    found = set()
    for query in "seat(0, 1, left)", "seat(0,1,left)", " seat ( 0 ,  1, left )":
        page.fill("#search", query)
        found.add(page.text_content("#found"))
    assert len(found) == 1 and re.fullmatch(rf"1 of \d+ {re.escape(scope)}", found.pop())
    page.fill("#search", "nowhere")
    assert page.text_content("#found") == f"none {scope}"


def test_a_narrow_window_hides_neither_the_heading_nor_a_state(show):
    page = show("load counter\ninit 0 of 9\ncheck [] (at(0) \\/ at(1) -> [] ~ full)\nshow trace")
    page.set_viewport_size({"width": 380, "height": 700})
    fits = "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight"
    assert page.eval_on_selector("h1", fits) and page.eval_on_selector("body", fits)
    buttons, drawing = page.locator("nav").bounding_box(), page.locator("main").bounding_box()
    assert buttons["y"] + buttons["height"] <= drawing["y"]


def test_light_and_dark(show):
    page = show("show automaton G(a -> Fb)")
    body, light, dark = page.locator("body"), "rgb(255, 255, 255)", "rgb(22, 24, 29)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    page.click("#theme")
    expect(body).to_have_css("background-color", light)


def test_a_sampled_run_is_shown_alone(show):
    run = "load channel\ninit transfer(1, 2)\nstrategy lossy\nsimulate 5 --seed 1 --assign step"
    page = show(f"{run}\nshow trace")
    page.keyboard.press("End")
    assert page.text_content("#term") in ("delivered", "failed")


def test_a_trace_with_messages_opens_on_its_chart(show):
    page = show("load commit\ninit start(1)\nstep ask ; vote-yes ; got-yes\nshow walk")
    expect(page.locator("#chart #heads text")).to_have_text(["rm(1)", "tm"])
    page.click("#chart [data-step='2']")
    expect(page.locator("#steps .current")).to_contain_text("vote-yes")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#chart .current")).to_have_attribute("data-step", "3")
    page.click("#view")
    expect(page.locator("#chart")).to_be_hidden()

import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

expect.set_options(timeout=30_000)


class User:
    """What a person does on the pages."""

    def __init__(self, page):
        self.page = page
        self.status = page.locator("#status h1")

    def press(self, name):
        button, link = (self.page.get_by_role(role, name=name) for role in ("button", "link"))
        button.or_(link).first.click()

    def upload(self, *paths):
        self.drop(*paths)
        self.keep()

    def keep(self):
        self.page.click("#receipt-keep")
        self.sees("Fit a model")

    def drop(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.click("#drop-zone")
        chooser.value.set_files(paths)

    def choose(self, dropdown, option):
        self.page.click(f"#{dropdown}")
        menu = self.page.locator(".dash-dropdown-content")
        menu.locator("input[type=search]").fill(option)
        menu.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Escape")

    def find_tag(self, tag):
        self.page.fill("#tag-search", tag)

    def give_role(self, tag, role):
        self.find_tag(tag)
        self.page.get_by_label(f"Role of {tag}", exact=True).select_option(role)

    def drag(self, graph, start, end):
        # Plotly rebuilds its drag layer with each redraw.
        self.page.wait_for_selector(f"#{graph} .scatterlayer path.js-line", state="attached")
        self.settle()
        box = self.page.locator(f"#{graph} .nsewdrag").first.bounding_box()
        height = box["y"] + box["height"] / 2
        self.page.mouse.move(box["x"] + start * box["width"], height)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + end * box["width"], height, steps=6)
        self.page.mouse.up()

    def settle(self):
        self.page.wait_for_timeout(300)
        expect(self.page.locator("[data-dash-is-loading=true]")).to_have_count(0)
        self.page.wait_for_timeout(300)

    def download(self, name):
        with self.page.expect_download() as download:
            if " as " in name:
                self.press("Download")
                self.page.get_by_text(name).click()
            else:
                self.press(name)
        path = download.value.path()
        return path.rename(path.with_name(download.value.suggested_filename))

    def figure(self, graph):
        plot = self.page.locator(f"#{graph} .js-plotly-plot")
        return plot.evaluate("plot => ({data: plot.data, layout: plot.layout})")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        found = filter(None, map(shutil.which, ["chromium", "chromium-browser"]))
        installed = [{"executable_path": path} for path in found]
        for choice in [*installed, {"channel": "chrome"}, {"channel": "msedge"}]:
            with suppress(Error):
                browser = playwright.chromium.launch(**choice)
                break
        else:
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
            browser = playwright.chromium.launch()
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a server's first page. A console error or an outside request fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    problems = []

    def visit(server):
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        local = (server.url + "/", "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(local) or problems.append(sent.url))
        page.goto(server.url)
        return User(page)

    yield visit
    seen = list(problems)
    context.close()
    assert not seen


@pytest.fixture
def user(server, visit):
    return visit(server)

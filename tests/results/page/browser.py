"""Makes a page with evcheck, and opens it in Debian's Chromium."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import Select, WebDriverWait

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("EVCHECK_BUILD_DIR") or ROOT / "build")
SHARED = Path(os.environ.get("EVCHECK_SHARED_DIR") or ROOT.parent / "shared")
FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync")


def evcheck(*arguments):
    return subprocess.run([BUILD / "evcheck", *arguments], capture_output=True, text=True)


def need_shared():
    if not (SHARED / "tables").is_dir() and not os.environ.get("EVCHECK_NO_SKIPS"):
        print(f"SKIPPED: the public tables are not in {SHARED}", file=sys.stderr)
        raise unittest.SkipTest("no tables")


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class PageTest(unittest.TestCase):
    """CMake makes a test of each subclass. A test fails on any error in the browser's console."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = start_chromium()
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.set_screen(1280)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    @classmethod
    def make_page(cls, *inputs, status=0):
        """An input is a path, a document, or a document's text."""
        folder = Path(tempfile.mkdtemp(dir=cls.folder))
        paths = []
        for index, item in enumerate(inputs):
            paths.append(item if isinstance(item, Path) else folder / f"{index}.json")
            if not isinstance(item, Path):
                paths[-1].write_text(item if isinstance(item, str) else json.dumps(item))
        made = evcheck("report", *paths, "--format", "html", "--out", folder)
        assert made.returncode == status, made.stderr
        return folder / "report.html"

    def set_screen(self, width, scheme="light"):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                     {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def visit(self, page, fragment=""):
        """As someone who is sent the address: nothing is left of an earlier visit."""
        self.browser.get("about:blank")
        self.browser.get(f"{page.as_uri()}#{fragment}")

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent.trim())", selector)

    def click(self, target):
        element = self.one(target) if isinstance(target, str) else target
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def choose(self, control, value):
        Select(self.one(control)).select_by_value(value)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def focused(self):
        return self.browser.switch_to.active_element

    def fragment(self):
        return self.browser.current_url.partition("#")[2]

    def back(self):
        self.script("window.wentBack = false; addEventListener('hashchange', () => { wentBack = true; }); history.back()")
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: self.script("return wentBack"))

    def search(self, query):
        """The messages of the findings that are then listed."""
        self.script("const box = document.getElementById('q'); box.value = arguments[0];"
                    "box.dispatchEvent(new Event('input'))", query)
        return self.texts(".finding .message")

    def is_in_sight(self, selector):
        return self.script("""const {top, left, right} = document.querySelector(arguments[0]).getBoundingClientRect();
            return top >= document.querySelector("header").offsetHeight && top < innerHeight - 20 &&
                left >= 0 && right <= innerWidth""", selector)

    def is_in_band(self, selector):
        return self.script("""const {x, y, width, height} = document.querySelector(arguments[0]).getBBox();
            const centre = new DOMPoint(x + width / 2, y + height / 2);
            return [...document.querySelectorAll(".band")].some(band => band.isPointInFill(centre))""", selector)

    def assert_fits_the_width(self):
        self.assertLessEqual(*self.script("const root = document.documentElement; return [root.scrollWidth, root.clientWidth]"))

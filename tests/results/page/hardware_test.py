"""The page's matrix, hosts and plots, and the ways between them and the findings."""

import json
import unittest

from browser import BUILD, ROOT, SHARED, PageTest, evcheck, need_shared
from made_up import HASWELL, ICE_LAKE, check, finding, lint, run
from selenium.webdriver import Keys

# The least contrast of any text with what lies behind it, by WCAG 2's formula.
LEAST_CONTRAST = """
    const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
        .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
    const behind = node => (colour => colour.startsWith("rgba") ? behind(node.parentElement) : colour)(getComputedStyle(node).backgroundColor);
    return Math.min(...[...document.querySelectorAll("body *")].filter(node => node.firstChild instanceof Text)
        .map(node => luminance(getComputedStyle(node).color) / luminance(behind(node))).map(ratio => Math.max(ratio, 1 / ratio)))"""


class Hosts(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.page = cls.make_page(
            run("a", check("pass"), check("fail", node=1), check("pass", "core-events")),
            run("b", check("pass"), check("pass", "core-events")),
            run("c", check("pass"), check("pass", node=1), check("pass", "core-events"),
                check("fail", "core-events", quantity="stores", reason="too few stores, " * 12), cpu=HASWELL),
            run("d", check("skipped"), cpu=ICE_LAKE))

    def test_the_matrix_leads_and_only_a_pass_is_green(self):
        self.visit(self.page)
        self.assertEqual(self.texts("#matrix .badge"), ["✗ FAIL: 1", "✓ pass: 1", "✓ pass", "✓ pass", "✗ FAIL", "skipped", "not run"])
        self.assertNotEqual(*(self.one(f".badge.{name}").value_of_css_property("color") for name in ("skipped", "pass")))
        self.assertEqual(self.texts("#grid .badge"), ["✓ pass", "✗ FAIL"])
        self.assertEqual([self.is_in_band(".point.pass"), self.is_in_band(".point.fail")], [True, False])
        self.assertEqual(self.script("return performance.getEntriesByType('resource').length"), 0)

    def test_a_count_where_none_is_expected_is_plotted_and_can_be_searched_for(self):
        unexpected = check("fail", "core-events", measured=4e6, reference=0,
                           claims=[{"source": "intel", "event": "MEM_INST_RETIRED.ALL_LOADS", "config": "0x81d0", "config1": "0x0"}])
        del unexpected["ratio"]
        self.visit(self.make_page(run("a", unexpected, check("pass", "core-events", quantity="stores")), lint(finding("OTHER"))))
        self.assertEqual([self.is_in_band(".point.pass"), self.is_in_band(".point.fail")], [True, False])
        self.search("other")
        self.assertEqual(self.all("#failed-checks"), [])
        self.search("mem_inst_retired.all_loads")
        self.click("#failed-checks")
        self.assertEqual(len(self.all(".check.fail[aria-current]")), 1)

    def test_back_returns_to_the_matrix_and_a_wrong_check_is_named(self):
        self.set_screen(390)
        self.visit(self.page)
        self.script("document.querySelector('#matrix .fail').click()")
        self.assertGreater(self.script("return scrollY"), 0)
        self.back()
        self.assertEqual(self.script("return scrollY"), 0)
        self.visit(self.page, "host=a&check=99999")
        self.assertIn("check=99999", self.one("#notices").text)

    def test_the_preview_never_covers_the_focused_cell(self):
        self.set_screen(390)
        self.visit(self.make_page(*(run(cpu, check("fail"), check("fail", "core-events"), cpu=f"GenuineIntel-6-{cpu}")
                                    for cpu in "2F 3E 3F 4F 6A 8F CF AD".split())))
        previews = 0
        for _ in range(18):
            self.press(Keys.TAB)
            if self.texts("#peek")[0]:
                previews += 1
                self.assertLessEqual(*self.script("return [document.activeElement.getBoundingClientRect().bottom,"
                                                  "document.getElementById('peek').getBoundingClientRect().top]"))
        self.assertGreater(previews, 8)

    def assert_shows_the_stores(self):
        self.assertIn("too few stores", self.texts("#host .reason")[0])
        self.assertEqual([self.is_in_band(".point.pass"), self.is_in_band(".point.fail")], [True, False])

    def test_a_click_on_a_fail_cell_shows_the_check_its_reason_and_its_plot(self):
        self.visit(self.page)
        self.click("#matrix tr:nth-child(2) .fail")
        self.assert_shows_the_stores()
        self.assertTrue(self.is_in_sight("#plot") and self.is_in_sight(".reason"))
        self.back()
        self.assertIn("offcore-uncore", self.texts(".reason")[0])

    def test_the_keyboard_does_the_same(self):
        self.visit(self.page)
        self.press(Keys.TAB, Keys.TAB, Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
        self.assertIn("FAIL, core-events on haswell-ep", self.focused().accessible_name)
        self.assert_shows_the_stores()
        self.press(Keys.ENTER)
        self.assertEqual(self.focused().get_attribute("id"), "host")

    def test_a_focused_cell_whose_checks_lie_below_the_screen_repeats_the_reason(self):
        self.visit(self.make_page(*(run(f"n{model}", check("fail"), cpu=f"GenuineIntel-6-{model}") for model in range(20, 50))))
        self.press(Keys.TAB, Keys.TAB)
        self.assertTrue(self.is_in_sight("#peek .reason"))

    def test_a_host_opens_on_what_it_failed(self):
        for fragment in "host=c", "model=HSX", "cpu=HSX":
            self.visit(self.page, fragment)
            self.assert_shows_the_stores()
            self.assertEqual(self.all("#grid"), [])

    def test_hosts_are_reached_by_name_and_from_the_fleets_tables(self):
        self.visit(self.page)
        self.one("#find-host").send_keys("d", Keys.ENTER)
        self.assertIn("reason to skipped", self.texts(".reason")[0])
        self.click("#disagreements a")
        self.assertIn("reason to fail", self.texts(".reason")[0])

    def test_reasons_can_be_read_on_a_phone_in_light_and_dark(self):
        for scheme in "light", "dark":
            self.set_screen(390, scheme)
            self.visit(self.page, "host=c")
            self.assertTrue(self.is_in_sight(".reason"))
            self.assertGreater(self.one(".reason").size["width"], 280)
            self.assert_fits_the_width()
            self.assertEqual(self.script("return getComputedStyle(document.body).backgroundColor.match(/\\d+/) < 128"), scheme == "dark")
            self.assertGreaterEqual(self.script(LEAST_CONTRAST), 4.5)

    def test_no_failure_vanishes_in_a_large_fleet(self):
        fleet = [run(f"n{index:03}", check("fail", reason=f"fault of n{index:03}"), check("pass", "core-events")) for index in range(300)]
        page = self.make_page(*fleet, run("z1", check("fail"), check("fail", "core-events", reason="a rare fault")),
                              run("z2", check("pass"), check("fail", node=1, reason="the model's only fault"), cpu=ICE_LAKE))
        self.visit(page)
        for cell, reason in ("tr:nth-child(2) .fail", "the model's only fault"), ("td:nth-child(4) .fail", "a rare fault"):
            self.click(f"#matrix {cell}")
            self.assertEqual(self.texts(".reason")[0], reason)
        self.click("#matrix .fail")
        self.assertEqual(self.texts("#host > details > summary"), ["These hosts fail on the same event"])
        self.choose("#peer", "n299")
        self.assertEqual(self.texts(".reason"), ["fault of n299"])
        self.assertIn("leaves out 1 check of this host; none of them failed", self.one("#left-out").text)

    def test_the_westmere_ex_finding_leads_to_its_measurements_the_plot_and_back(self):
        recordings = sorted((ROOT / "results/recordings").glob("*.txt"))
        page = self.make_page(evcheck("lint", "--cpu", "westmere-ex", "--source", "libpfm", "--json").stdout,
                              evcheck("judge", *recordings, "--cpu", "westmere-ex", "--json").stdout)
        self.assertNotIn(str(ROOT), page.read_text())
        self.visit(page, "q=LOCAL_DRAM_AND_REMOTE_CACHE_HIT")
        self.click(".finding summary")
        self.assertEqual(self.texts(".numbers .disputed"), ["14", "12"])
        self.assertRegex(self.texts(".measurements .fail .reason")[0], "574 .*74,800,354")
        self.assertIn("70,051,225", self.texts(".measurements .pass .reason")[0])
        self.click(".measurements .to-plot")
        self.assertTrue(self.is_in_sight("#plot .chosen"))
        self.assertIn("574", self.texts("#host [aria-current] .reason")[0])
        self.back()
        self.assertTrue(self.is_in_sight(".finding[open]"))
        self.click(".measurements .to-plot")
        self.click("#host .check[aria-current] a")
        self.assertTrue(self.is_in_sight(".finding[open]"))
        self.assertIn("bit 12", self.texts(".finding[open] .message")[0])


class RigHosts(PageTest):
    """Reads what the rig's own tests have left, so it boots nothing. page.cmake names the same tests."""

    RUNS = BUILD / "tests/rig-output"
    TESTS = "WestmereEx", "DisputedCodes", "WrongCodes", "MovedOffcoreBit"

    @classmethod
    def setUpClass(cls):
        need_shared()
        super().setUpClass()

    def test_each_failed_check_of_each_host_is_behind_a_fail_cell(self):
        files = [self.RUNS / test / "run.out" for test in self.TESTS]
        failures = {(document["host"], each["reason"]) for document in map(json.loads, (file.read_text() for file in files))
                    for each in document["checks"] if each["verdict"] == "fail"}
        self.assertGreater(len(failures), 5)
        self.set_screen(390)
        self.visit(self.make_page(*files))
        self.assertEqual(len(self.all("#matrix tbody tr")), len(files))
        shown = set()
        for cell in self.all("#matrix .fail"):
            self.click(cell)
            for more in self.all("#host .checks + .more:not([hidden])"):
                self.click(more)
            shown |= {(self.texts("#host-title")[0].split()[0], reason) for reason in self.texts("#host .fail .reason")}
            self.assertTrue(self.all("#plot .point.fail, .responses"))
            self.assert_fits_the_width()
        self.assertEqual(shown, failures)

    def test_disputed_encodings_stand_side_by_side_in_their_finding(self):
        findings = evcheck("lint", "--cpu", "WSM-EX", "--tables", SHARED / "tables/intel-perfmon", "--json").stdout
        self.visit(self.make_page(findings, self.RUNS / "WestmereEx/disputed.out"), "q=MEM_UNCORE_RETIRED.REMOTE_DRAM&has=measurement")
        self.click(".finding summary")
        self.assertIn("MEM_UNCORE_RETIRED.REMOTE_DRAM", self.texts(".finding .responses figcaption")[0])
        self.visit(self.make_page(self.RUNS / "DisputedCodes/run.out"), "experiment=disputed")
        # Intel's table was given the code of writes, and the workloads read.
        reads = [figure for figure in self.all(".responses") if "UNC_M_CAS_COUNT" in figure.text]
        counts = [int(cell.text.replace(",", "")) for cell in reads[0].find_elements("css selector", "tbody tr:first-child td")]
        self.assertEqual((min(counts), max(counts) > 100_000), (0, True))


if __name__ == "__main__":
    unittest.main()

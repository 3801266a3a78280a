"""The page's findings: the address, the search, the diagrams and the keyboard."""

import json
import re
import unittest
from collections import defaultdict

from browser import SHARED, PageTest, evcheck, need_shared
from made_up import HASWELL, HOSTILE, ICE_LAKE, TABLE, check, finding, lint, run
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import WebDriverWait

MARKED = """return [...document.querySelectorAll(".finding[open] .register")].map(figure => [figure.dataset.word,
    [...figure.querySelectorAll(".numbers .disputed")].map(cell =>
        `${cell.closest(".piece").firstChild.textContent.trim()} ${cell.textContent}`.trim())])"""


class Address(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        many = [finding(f"MANY.E{index}", severity="note") for index in range(130)]
        cls.page = cls.make_page(
            lint(finding("FIRST.HIT"), finding("SECOND.HIT", cpu=HASWELL, source="likwid"),
                 finding("THIRD.HIT", cpu=HASWELL, severity="warning"), *many),
            run("a", check("fail")))

    def test_the_address_brings_another_reader_to_the_same_view(self):
        self.visit(self.page)
        self.assertEqual(self.all(".finding[open]"), [])
        self.choose("#cpu", "haswell-ep")
        self.click(".finding:nth-child(2) summary")
        self.visit(self.page, self.fragment())
        self.assertEqual(self.texts(".finding .message"), ["SECOND.HIT", "THIRD.HIT"])
        self.assertEqual(self.texts(".finding[open] .message"), ["THIRD.HIT"])
        self.assertTrue(self.is_in_sight(".finding[open]"))

    def test_a_finding_far_down_the_list_can_be_linked_to(self):
        self.visit(self.page, "finding=demo-MANY.E120")
        self.assertEqual(self.texts(".finding[open] .message"), ["MANY.E120"])
        self.assertTrue(self.is_in_sight(".finding[open]"))

    def test_back_undoes_a_filter_or_a_whole_typed_word(self):
        self.visit(self.page)
        self.press("/", "hit")
        self.choose("#source", "likwid")
        self.click(".finding summary")
        self.back()
        self.assertEqual((self.fragment(), len(self.all(".finding"))), ("q=hit", 3))
        self.back()
        self.assertEqual((self.one("#q").get_property("value"), len(self.all(".finding"))), ("", 50))

    def test_the_address_takes_values_as_the_command_line_does(self):
        for fragment in "cpu=HSX", "cpu=06_3F", "cpu=Xeon+E5-2680+v3", "severity=ERROR,warning&cpu=hsw_ep":
            self.visit(self.page, fragment)
            self.assertEqual(self.texts(".finding .message"), ["SECOND.HIT", "THIRD.HIT"], fragment)
            self.assertEqual((self.one("#cpu").get_property("value"), self.texts("#notices p")), ("haswell-ep", []))

    def test_nothing_in_the_address_is_dropped_in_silence(self):
        for fragment, said in (("cpu=nonsense", "names no CPU"), ("rule=absent", "rule=absent"), ("colour=red", "colour"),
                               ("finding=gone", "no finding “gone”"), ("host=zz", "host=zz"),
                               ("cpu=HSX,foo", "“foo”"), ("severity=error&severity=warnig", "warnig"),
                               ("cpu=HSX&finding=demo-FIRST.HIT", "filters hide")):
            self.visit(self.page, fragment)
            self.assertIn(said, self.one("#notices").text)
        self.visit(self.page, "cpu=ICX")
        self.assertIn("cannot tell whether that CPU's tables were checked", self.one("#status").text)

    def test_show_more_hands_the_keyboard_to_the_first_new_finding(self):
        self.visit(self.page)
        for first_new in "MANY.E47", "MANY.E97":
            self.one("#more").send_keys(Keys.ENTER)
            self.assertIn(first_new, self.focused().text)
        self.assertFalse(self.one("#more").is_displayed())
        self.press(Keys.ENTER)
        self.assertEqual(self.fragment(), "finding=demo-MANY.E97")


class Content(PageTest):
    def test_search_takes_every_tools_spelling_and_ranks_the_names_own_finding_first(self):
        offcore, uncore = "OFFCORE_RESPONSE_0:LOCAL_DRAM", "TOR_INSERTS_IA"
        self.visit(self.make_page(lint(
            finding("OTHER.ONE", 0x111, message="It has the code of L2_RQSTS.MISS."),
            finding("L2_RQSTS.MISS_ALL", 0x112), finding("L2_RQSTS:MISS", 0x3F24, severity="note"),
            finding(offcore, 0x1B7, 0x10FF), finding("OCR.DEMAND_RFO.L3_MISS", 0x1B7, 2),
            finding(uncore, 0x135, cpu=ICE_LAKE, pmu="uncore_cha"), finding("CPU_CLK_UNHALTED.THREAD_P", 0x3C),
            finding("L2D_CACHE_LD", 0x50, cpu="0x41d40", pmu="armv8_pmuv3"), finding("PM_DEMO", 0x20C0F0, cpu="0x004e"))))
        spellings = {
            "L2_RQSTS:MISS": """l2_rqsts.miss L2_RQSTS_MISS l2_rqsts.miss:u L2_RQSTS:MISS:c=1:u bdw_ep::L2_RQSTS:MISS
                cpu/l2_rqsts.miss/k cpu/l2_rqsts.miss,cmask=1/ L2_RQSTS.MISS:c1:sa=200003 L2_RQSTS_MISS:PMC0:THRESHOLD=0x1
                {l2_rqsts.miss,absent}:u r3f24 r3f24:u 0x533f24 cpu/event=0x24,umask=0x3f/ cpu/config=0x3f24/ cpu/r3f24/
                l2_rqsts_miss:pmc0:edgedetect l2_rqsts.miss:C1 l2_rqsts.miss:ukppp event=0x24,umask=0x3f 3f24
                CPU/EVENT=0x24,UMASK=0x3F/ GENERIC_EVENT:PMC0:CONFIG=0x24:UMASK=0x3F
                perf_event:::bdw_ep::L2_RQSTS:MISS demo-L2_RQSTS:MISS""",
            offcore: """OFFCORE_RESPONSE_0:ANY_REQUEST:LOCAL_DRAM offcore_response.any_request.local_dram 0x10ff
                cpu/event=0xb7,umask=1,offcore_rsp=0x10ff/""",
            "OCR.DEMAND_RFO.L3_MISS": "OFFCORE_RESPONSE:request=DEMAND_RFO:response=L3_MISS offcore_response.demand_rfo.l3_miss",
            uncore: "unc_cha_tor_inserts.ia UNC_C_TOR_INSERTS:IA TOR_INSERTS_IA:CBOX0C1 uncore_cha_3/event=0x35,umask=1/ ICX",
            "L2D_CACHE_LD": "l2d_cache_rd r50 armv8_pmuv3_0/event=0x50/ armv8_neoverse_v1/event=0x50/ graviton3",
            "PM_DEMO": "r20c0f0 cpu/event=0x20c0f0/ power9",
            "CPU_CLK_UNHALTED.THREAD_P": "cycles cpu-cycles:u perf::PERF_COUNT_HW_CPU_CYCLES"}
        for message, queries in spellings.items():
            for query in queries.split():
                self.assertEqual(self.search(query)[:1], [message], query)
        self.assertEqual(len(self.search("l2_rqsts.miss")), 3)
        self.assertEqual(self.search("cpu/event=0x24, umask=0x3f/"), ["L2_RQSTS:MISS"])
        for query in "Xeon Gold 6338 tor", "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz", "tor family 6 model 106":
            self.assertEqual(self.search(query), [uncore], query)
        for query in "L2_RQSTS:BOGUS", "icx::L2_RQSTS:MISS", "miss absent", "cpu/event=0x24,umask=0x3e/", "r73c0f0", "(*[":
            self.assertEqual(self.search(query), [], query)
            self.assertIn(f"No finding matches “{query}”", self.one("#status").text)

    def test_a_hit_leads_with_the_entry_that_matches(self):
        both, second = finding("FIRST.ONE", 0x111), finding("SECOND.ONE", 0x122)
        for key in "events", "evidence", "corrections":
            both[key] += second[key]
        self.visit(self.make_page(lint(both, finding("ZERO", 0))))
        for query in "second.one", "r122":
            self.assertEqual(self.search(query), ["FIRST.ONE"])
            self.assertIn("includes SECOND.ONE", self.one(".finding summary").text)
            self.click(".finding summary")
            self.assertEqual(self.texts(".diagrams > p code"), ["SECOND.ONE"])
        self.assertEqual(self.search("cpu/evnt=0x11/"), [])

    def test_the_page_and_the_command_line_read_a_cpus_name_alike(self):
        self.visit(self.make_page(lint()))
        names = [model[key][-1] for model in self.script("return data.cpus.models")[::4] for key in ("names", "ids")] + [
            "BDX", "wsm_dp", "06_4FH", "06-4f-01", "0x406f1", "family 6 model 79", "GenuineIntel-6-55", "GenuineIntel-6-55-B",
            "AuthenticAMD-25-21", "znver3", "AMD EPYC 7763 64-Core Processor", "Sapphire Rapids-SP", "i7-8700K",
            "Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", "Xeon Platinum 8380H", "i3-8121U", "6-85", "nonsense",
            "graviton3", "Neoverse N1", "V2", "0x413fd0c1", "0x00000000410fd4f0", "POWER9 (architected)", "0x004e1202", "0x00800f12"]
        for name in names:
            listed = evcheck("cpus", "--cpu", name, "--source", "xml", "--json").stdout
            expected = {cpu["names"][0] for cpu in json.loads(listed)["cpus"]} if listed else set()
            self.assertEqual(set(self.script("return modelsCalled(arguments[0])", name)), expected, name)

    def test_the_diagram_marks_the_corrected_bits_and_no_others(self):
        saved_by_the_first_release = finding("OLD", 0x124, 0x5, [], found="umask 0x1", expected="umask 0x40")
        del saved_by_the_first_release["evidence"][0]["faulty"]
        twice = finding("TWICE", corrections=[], rule="alias-mismatch")
        twice["evidence"].append(twice["evidence"][0] | {"config": "0x125"})
        # The places of the fields are those of Linux's format files.
        cases = [
            (finding("UMASK", 0x1000124), [["config", ["umask 9", "umask 8"]]]),
            (finding("TWO", 0x124, corrections=[("cmask", 0, 1), ("edge", 0, 1)]), [["config", ["cmask 24", "edge 18"]]]),
            (finding("AMD", 0xC1, corrections=[("event", 0xC1, 0x1C1)], cpu="AuthenticAMD-25-1"), [["config", ["event 32"]]]),
            (finding("OFFCORE", 0x1B7, 0x10001, [("config1", 0x10001, 0x10002)]), [["config1", ["request 1", "request 0"]]]),
            (finding("OVERFLOW", 0x24, corrections=[("event", 0x124, 0x24)]), [["event", ["8"]]]),
            (finding("COUNTERS", corrections=[("counters", 0xF, 0x4)]), [["counters", ["3", "1", "0"]]]),
            (finding("EXTENSION", 0x3, corrections=[("event", 0x3, 0x103)], cpu="GenuineIntel-6-2D", pmu="uncore_pcu"),
             [["config", ["event 21"]]]),
            (finding("ARM", 0x4005, corrections=[("event", 0x4005, 0x8005)], cpu="0x41d40", pmu="armv8_pmuv3"),
             [["config", ["event 15", "event 14"]]]),
            (finding("POWER", 0x34000C0F0, corrections=[("event", 0x34000C0F0, 0x24001C0F0)], cpu="0x004e"),
             [["config", ["thresh_stop 32", "pmc 16"]]]),
            (twice, [["config", ["event 0"]]]),
            (saved_by_the_first_release, [["config", ["umask 14", "umask 8"]]]),
            (finding("PRECISE", corrections=[("precise", 0, 1)]), [])]
        page = self.make_page(lint(*(item for item, _ in cases)))
        for item, marked in cases:
            self.visit(page, "finding=" + item["id"])
            self.assertEqual(self.script(MARKED), marked, item["id"])
        self.visit(page, "finding=demo-UMASK")
        self.assertEqual(["".join(self.texts(f".bits.{row} .disputed")) for row in ("wrong", "right")], ["01", "10"])

    def test_a_formulas_lines_the_patch_and_the_metrics_reached_are_shown(self):
        place = {"file": TABLE, "line": 12}
        self.visit(self.make_page(lint(finding("PLAIN"), finding(
            "RICH", edits=[place | {"name": "L2", "old": "PMC0 /time/64", "new": "PMC1/time"}],
            patch=[place | {"text": "-old\n+new\n"}], reaches=[{"source": "likwid", "name": "DIVIDE"}]))),
            "has=patch&q=divide&finding=demo-RICH")
        self.assertEqual(self.texts(".edits code"), ["PMC0 /time/64", "PMC1/time"])
        self.assertEqual(self.texts(".reaches td")[:2], ["DIVIDE", "LIKWID"])
        self.assertIn("+++ b/BDX/events/demo_core.json", self.texts(".patch span"))
        self.assertEqual(self.texts(".patch .wrong, .patch .right"), ["-old", "+new"])
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.folder)})
        self.click("a[download]")
        saved = self.folder / "demo-RICH.patch"
        WebDriverWait(self.browser, 20, 0.05).until(lambda _: saved.exists() and saved.read_text().endswith("-old\n+new\n"))

    def test_the_page_holds_no_local_folder(self):
        claim = {"source": "likwid", "config": "0x1", "config1": "0x0", "file": "/mnt/alice/likwid/events.txt"}
        page = self.make_page(
            lint(finding("A.B", message=f"See {TABLE}:12 and '/home/alice/x/notes.txt'.")), "{ damaged",
            run("a", check("fail", claims=[claim], reason="by /mnt/alice/other/list.txt; set /proc/sys/kernel/nmi_watchdog")),
            status=2)
        for private in "alice", "smith", str(self.folder):
            self.assertNotIn(private, page.read_text())
        self.visit(page, "finding=demo-A.B")
        for kept in "BDX/events/demo_core.json:12", "notes.txt", "/proc/sys/kernel/nmi_watchdog", "1.json":
            self.assertIn(kept, self.one("main").text)

    def test_hostile_text_stays_text(self):
        texts = dict.fromkeys(("id", "rule", "fix", "found", "expected"), HOSTILE)
        picture = {"register": HOSTILE, "bits": [1], "disputed": [1], "rows": [{"source": "__proto__", "labels": [HOSTILE]}]}
        page = self.make_page(lint(finding(HOSTILE, picture=picture, **texts)),
                              run(HOSTILE, check("fail", reason=HOSTILE, event=HOSTILE, quantity=HOSTILE)))
        self.visit(page)
        self.click(".tabs a")
        self.click(".finding summary")
        self.visit(page, self.fragment())
        self.assertEqual((self.browser.title, self.all("img, a:not([href^='#']), #notices p")), ("evcheck report", []))
        for selector in ".finding[open] dd", ".meanings td:last-child", ".reason", "#host-title":
            self.assertIn("<img src=x", self.texts(selector)[0])


class PublicTables(PageTest):
    @classmethod
    def setUpClass(cls):
        need_shared()
        super().setUpClass()
        tables = [f"--tables={SHARED}/{name}" for name in ("tables/intel-perfmon", "tables/perf-pmu-events", "tables/likwid", "derived")]
        document = evcheck("lint", "--json", *tables).stdout
        cls.findings = json.loads(document)["findings"]
        cls.page = cls.make_page(document)

    def test_only_what_is_shown_is_built_and_all_of_it_fits_a_phone(self):
        self.set_screen(390)
        self.visit(self.page)
        self.assertEqual(len(self.all(".finding")), 50)
        self.assertLess(self.script("return document.querySelectorAll('*').length"), 3000)
        self.script("changeAddress({finding: data.findings.map(finding => finding.id)})")
        self.assertEqual(len(self.texts(".opened dl.about")), len(self.findings))
        self.assert_fits_the_width()
        self.assertNotIn(str(SHARED), self.page.read_text())

    def test_each_mismatch_has_a_diagram_with_as_many_marks_as_bits_are_corrected(self):
        self.visit(self.page)
        changes = self.script("return Object.fromEntries(data.findings.map(finding => [finding.id, finding.changes]))")
        for item in self.findings:
            marked = sum((int(diagram["found"], 16) ^ int(diagram["expected"], 16)).bit_count()
                         for change in changes[item["id"]] for diagram in change["diagrams"])
            corrected = defaultdict(int)
            for each in item.get("corrections", []):
                if each["field"] not in ("precise", "msr"):
                    entry = tuple(str(each.get(key)) for key in ("table", "file", "pmu", "event", "cpus", "field"))
                    corrected[entry] = (int(each["old"], 16) ^ int(each["new"], 16)).bit_count()
            if "corrections" in item:
                self.assertEqual(marked, sum(corrected.values()), item["id"])
            if re.fullmatch("(encoding|renamed|counter)-mismatch", item["rule"]):
                self.assertGreater(marked, 0, item["id"])

    def test_a_name_leads_to_a_finding_about_it(self):
        self.visit(self.page)
        names = sorted({item["events"][0] for item in self.findings if item["events"]})
        firsts = self.script("return arguments[0].map(name => searchFindings(data.findings, rankerFor(name))[0]?.events)", names)

        def key(name):
            return re.sub(r"^(OCR|OFFCORE_RESPONSE_0)_", "OFFCORE_RESPONSE_", re.sub("[.:-]", "_", name.upper()))
        for name, events in zip(names, firsts):
            self.assertIn(key(name), map(key, events or []))


if __name__ == "__main__":
    unittest.main()

"""architectures_test.py PROGRAM SHARED_DIR [UNITTEST ARGUMENT...]: the loaders for Arm and POWER,
against the programs that build the same tables for their own tools.
"""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

PROGRAM = sys.argv[1]
SHARED = Path(sys.argv[2])
ROOT = Path(__file__).resolve().parents[2]


def source_folder(*package_and_parts):
    result = subprocess.run([ROOT / "scripts" / "debian-source", *package_and_parts], text=True,
                            capture_output=True)
    if result.returncode != 0:
        raise unittest.SkipTest(f"cannot get the source of {package_and_parts[0]}: {result.stderr}")
    return Path(result.stdout.strip())


def evcheck(*arguments):
    result = subprocess.run([PROGRAM, *arguments, "--json"], text=True, capture_output=True, env={})
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def core_entries(source, tables, cpu):
    return [match for match in
            evcheck("list", "--source", source, "--tables", tables, "--cpu", cpu)["matches"]
            if match["pmu"] in ("cpu", "armv8_pmuv3")]


class Perf(unittest.TestCase):
    def test_every_core_has_the_events_that_jevents_gives_it(self):
        folder = source_folder("linux-source-6.12", "tools/perf/pmu-events") / "tools/perf/pmu-events"
        sys.path.insert(0, str(folder))
        import jevents
        compared = 0
        for architecture in ("arm64", "powerpc"):
            top = folder / "arch" / architecture
            jevents.preprocess_arch_std_files(str(top))
            for row in re.findall(r"^0x.*", (top / "mapfile.csv").read_text(), re.M):
                pattern, _, core, _ = row.split(",")
                cpu = pattern.replace("[bcd]", "d").replace("[[:xdigit:]]{4}", "0200")
                expected = sorted(
                    (event.name, int(event.event.removeprefix("event="), 0))
                    for path in (top / core).glob("*.json")
                    for event in jevents.read_json_events(str(path), "")
                    if event.name and event.pmu == "default_core")
                listed = sorted((match["name"].lower(), int(match["config"], 16))
                                for match in core_entries("perf", folder / "arch", cpu))
                self.assertEqual(listed, expected, row)
                compared += len(expected)
        print(f"{compared} entries agree")
        self.assertGreater(compared, 5000)


class Likwid(unittest.TestCase):
    """EVCHECK_LIKWID_SOURCE names a checkout. Without one, the record stands for its generator."""

    # What perl/gen_events.pl of 2026-06-29 builds from the lists of that day, as checksum() sums it.
    RECORD = {"a57": (84, 0xa6d70211), "a64fx": (191, 0x2a30506a), "cavtx2": (184, 0xaabd828d),
              "graviton3": (155, 0xe8809b1d), "neon1": (122, 0x5219cd42), "nvidiagrace": (190, 0x6e60dbe9),
              "power8": (986, 0x55f954e0), "power9": (734, 0x1c57c64f)}
    CPUS = {"a57": "cortex-a57", "a64fx": "a64fx", "cavtx2": "thunderx2", "graviton3": "graviton3",
            "neon1": "neoverse-n1", "nvidiagrace": "grace", "power8": "power8", "power9": "power9"}

    @staticmethod
    def checksum(rows):
        return len(rows), zlib.crc32(repr(sorted(rows)).encode())

    @staticmethod
    def generated(checkout, path):
        """The name of each core entry, with the bits of its code that its event and umask give."""
        with tempfile.NamedTemporaryFile("r") as header:
            subprocess.run(["perl", Path(checkout) / "perl/gen_events.pl", path, header.name], check=True)
            rows = re.findall(r'\{"(\w+)", "PMC[^"]*", (\w+),(\w+),(\w+),(\w+),', header.read())
        shift = 12 if "power8" in path.name else 8
        return [(name, int(umask, 0) << shift | int(event, 0))
                for name, event, umask, _, threshold in rows if int(threshold, 0) == 0]

    def test_the_lists_load_as_the_generator_builds_them(self):
        folder = SHARED / "arm-power" / "likwid"
        if not folder.exists():
            self.skipTest(f"{folder} is missing")
        for name, cpu in self.CPUS.items():
            path = folder / f"perfmon_{name}_events.txt"
            mask = 0xF0FF if name == "power8" else 0xFFFF
            listed = [(match["name"], int(match["config"], 16) & mask)
                      for match in core_entries("likwid", path, cpu) if match["config"]]
            if checkout := os.environ.get("EVCHECK_LIKWID_SOURCE"):
                self.assertEqual(sorted(listed), sorted(self.generated(checkout, path)), name)
            self.assertEqual(self.checksum(listed), self.RECORD[name], name)


class Libpfm(unittest.TestCase):
    """EVCHECK_LIBPFM_SOURCE names another tree than Debian's."""

    def build(self, tree):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "libpfm4"
        shutil.copytree(tree, folder)
        subprocess.run(["make", "-s", "-j2", "-C", folder / "lib", "CONFIG_PFMLIB_ARCH_ARM64=y",
                        "CONFIG_PFMLIB_ARCH_POWERPC=y", "DBG=-w", "OPTIM=-O0"], check=True)
        os.environ["LIBPFM_ENCODE_INACTIVE"] = "1"
        library = ctypes.CDLL(str(folder / "lib" / "libpfm.so"))
        self.assertEqual(library.pfm_initialize(), 0)
        return library

    def encode(self, library, request):
        codes, count = (ctypes.c_uint64 * 4)(), ctypes.c_int(4)
        user_and_kernel = 0x9
        status = library.pfm_get_event_encoding(request.encode(), user_and_kernel, None, None,
                                                ctypes.byref(ctypes.pointer(codes)), ctypes.byref(count))
        self.assertEqual(status, 0, request)
        return [hex(code) for code in codes[:count.value]]

    def test_the_tree_gives_the_codes_of_the_library_that_is_built_from_it(self):
        tree = Path(os.environ.get("EVCHECK_LIBPFM_SOURCE") or source_folder("libpfm4"))
        library = self.build(tree)
        compared = 0
        for cpu, header in {"cortex-a53": "arm_cortex_a53", "cortex-a57": "arm_cortex_a57",
                            "emag": "arm_xgene", "0x420f5160": "arm_cavium_tx2",
                            "a64fx": "arm_fujitsu_a64fx", "kunpeng": "arm_hisilicon_kunpeng",
                            "graviton2": "arm_neoverse_n1", "neoverse-n2": "arm_neoverse_n2",
                            "graviton3": "arm_neoverse_v1", "grace": "arm_neoverse_v2",
                            "0x004b0201": "power8", "power9": "power9", "power10": "power10"}.items():
            text = (tree / "lib" / "events" / f"{header}_events.h").read_text(errors="replace")
            entries = core_entries("libpfm", tree, cpu)
            self.assertEqual({entry["name"] for entry in entries},
                             set(re.findall(r'^[\s{]*\.(?:pme_)?name\s*=\s*"(\w+)"', text, re.M)), cpu)
            for entry in entries:
                self.assertEqual(entry["codes"], self.encode(library, entry["libpfm"]), entry["libpfm"])
            compared += len(entries)
        for modifier in ("u", "k"):
            entry, = evcheck("encode", f"CPU_CYCLES:{modifier}", "--source", "libpfm", "--tables", tree,
                             "--cpu", "graviton2")["matches"]
            self.assertEqual(entry["codes"], self.encode(library, f"arm_n1::CPU_CYCLES:{modifier}"))
            self.assertEqual(entry["config"], "0x11")
        print(f"{compared} entries agree")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]], warnings="ignore")

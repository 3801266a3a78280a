"""Boots a machine, runs a shell script in it, and brings back what the script left in /out."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import toolchain
from description import MIB
from machines import Machine, parse_machine
from toolchain import Linux

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("EVCHECK_BUILD_DIR") or toolchain.ROOT / "build").resolve()
EVCHECK = BUILD / "evcheck"
MOST_SECONDS = 1500
# The PCI boxes are on buses that Linux scans only with lastbus. The rest saves time.
LINUX_ARGUMENTS = ("console=ttyS0 quiet panic=-1 pci=lastbus=255 mitigations=off tsc=reliable no_timer_check "
                   "cryptomgr.notests idle=halt init_on_alloc=0 norandmaps")
GUEST_DEVICES = """-nodefaults -nic none -display none -no-reboot -serial file:console.txt -initrd initrd
    -drive file=disk,format=raw,if=none,id=disk -device virtio-blk-pci,drive=disk""".split()


@dataclass(frozen=True)
class Step:
    """What `step NAME COMMAND...` kept."""

    output: str
    messages: str
    exit: int

    @property
    def document(self) -> Any:
        if not self.output:
            raise RuntimeError(f"no output, exit status {self.exit}: {self.messages}")
        return json.loads(self.output)


@dataclass(frozen=True)
class Outcome:
    folder: Path

    def __getitem__(self, name: str) -> Step:
        output, messages, status = ((self.folder / f"{name}.{ending}").read_text(errors="replace")
                                    for ending in ("out", "err", "exit"))
        return Step(output, messages, int(status))

    def sysfs(self, name: str) -> Path:
        """The output of `step NAME save-sysfs`, as a tree for --sysfs."""
        for line in self[name].output.splitlines():
            path, value = line.split("=", 1)
            file = self.folder / "sys" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(value + "\n")
        return self.folder / "sys"


def install(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
        for folder in [target, *filter(Path.is_dir, target.rglob("*"))]:
            folder.chmod(0o755)
    else:
        shutil.copy(source, target)


def install_programs(root: Path, programs: list[Path]) -> None:
    for program in programs:
        install(program, root / "usr/bin" / program.name)
    needed = subprocess.check_output(["ldd", *programs], text=True)
    for library in map(Path, set(re.findall(r"(/\S+) \(0x", needed))):
        # The link stays a link, since evcheck takes libpfm4's version from the name behind it.
        link = root / library.relative_to("/")
        install(library, link.with_name(library.resolve().name))
        if not link.exists():
            link.symlink_to(library.resolve().name)


def install_tables(machine: Machine, target: Path) -> None:
    for folder in machine.tables:
        install(folder.parent / "mapfile.csv", target / "mapfile.csv")
        events = folder / "events" if (folder / "events").is_dir() else folder
        install(events, target / events.relative_to(folder.parent))


def make_root(root: Path, name: str, job: str, kernel: Path, files: Sequence[Path]) -> None:
    """All but the programs and the tables."""
    for empty in "bin", "dev", "etc", "proc", "sys", "tmp", "tables":
        (root / empty).mkdir(parents=True)
    (root / "bin/sh").symlink_to("busybox")
    install(HERE / "guest/init", root / "init")
    for script in "step", "save-sysfs":
        install(HERE / "guest" / script, root / "bin" / script)
    install(kernel / "modules", root / "modules")
    for file in files:
        install(file, root / file.name)
    (root / "etc/hostname").write_text(name)
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
    (root / "job").write_text(job)


def run_guest(scratch: Path, qemu: list[str], out: Path, environment: dict[str, str] | None = None) -> Outcome:
    """Boots from the folder `root` in `scratch`."""
    subprocess.run("find . | cpio --create --format newc --quiet >../initrd", shell=True, cwd=scratch / "root",
                   check=True)
    with open(scratch / "disk", "wb") as disk:
        disk.truncate(256 * MIB)
    subprocess.run([*qemu, *GUEST_DEVICES], cwd=scratch, check=True, timeout=MOST_SECONDS, stdin=subprocess.DEVNULL,
                   env=environment)
    out.mkdir(parents=True, exist_ok=True)
    shutil.copy(scratch / "console.txt", out)
    with tarfile.open(scratch / "disk") as archive:
        if not archive.getnames():
            raise RuntimeError(f"the guest did not finish its job:\n{(out / 'console.txt').read_text()[-3000:]}")
        archive.extractall(out)
    return Outcome(out)


def qemu_arguments(machine: Machine, linux: Linux) -> list[str]:
    options, pmu = machine.options, machine.pmu
    arguments = f"""-L /usr/share/seabios -L /usr/share/qemu -M q35,sata=off,smbus=off -accel tcg,thread=single
        -cpu {machine.qemu_cpu} -m {pmu.nodes * options.node_mib}M
        -smp {pmu.cpus},sockets={options.sockets},cores={options.cores},threads={options.threads}"""
    for node in range(pmu.nodes):
        first = node * pmu.cpus_per_node
        arguments += (f" -object memory-backend-ram,id=node{node},size={options.node_mib}M"
                      f" -numa node,nodeid={node},memdev=node{node},cpus={first}-{first + pmu.cpus_per_node - 1}")
    return [*arguments.split(), "-kernel", str(toolchain.kernel(linux) / "vmlinuz"), "-append", LINUX_ARGUMENTS]


def boot(spec: str, job: str, out: Path, linux: Linux = Linux.V6_12, files: Sequence[Path] = ()) -> Outcome:
    """The vendor's tables for the machine are in /tables, and each of `files` in /."""
    machine = parse_machine(spec)
    with tempfile.TemporaryDirectory() as name:
        scratch, root = Path(name), Path(name, "root")
        make_root(root, re.sub(r"\W", "-", spec.replace("_", "-")), job, toolchain.kernel(linux), files)
        install(Path("/bin/busybox"), root / "bin/busybox")
        perf = [Path("/usr/bin/perf")] if re.search(r"\bperf ", job) else []
        install_programs(root, [EVCHECK, *(BUILD / "tests/guest").iterdir(), *perf])
        install_tables(machine, root / "tables")
        (scratch / "machine.json").write_text(json.dumps(asdict(machine.pmu)))
        return run_guest(scratch, [str(toolchain.qemu()), *qemu_arguments(machine, linux)], out,
                         {"VPMU_MACHINE": "machine.json", "VPMU_LIBRARY": str(BUILD / "tests/libvpmu.so")})

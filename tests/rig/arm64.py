"""evcheck built for arm64, and guests in which Debian's arm64 kernels count on QEMU's own PMU."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from boot import BUILD, Outcome, install, make_root, run_guest
from toolchain import ROOT, cached, quietly, unpack_kernel

TRIPLE = "aarch64-linux-gnu"
EVCHECK = BUILD / "arm64/evcheck"
LINUX_ARGUMENTS = "console=ttyAMA0 quiet panic=-1 mitigations=off cryptomgr.notests init_on_alloc=0"


@dataclass(frozen=True)
class Guest:
    kernel_package: str
    qemu: str
    has_device_tree: bool


GUESTS = {
    # Only with -icount does QEMU count instructions, and those of all CPUs together. Each takes two cycles.
    "arm64-counting": Guest("linux-image-arm64", """-m 1G -icount shift=1,sleep=off
        -object memory-backend-ram,id=node0,size=512M -numa node,memdev=node0,cpus=0
        -object memory-backend-ram,id=node1,size=512M -numa node,memdev=node1""", has_device_tree=True),
    # As servers are: ACPI, large pages and two sockets. Only cycles count.
    "arm64-silent": Guest("linux-image-6.12-arm64-16k", """-m 1G -smp 2,sockets=2 -accel tcg,thread=single
        -bios /usr/share/qemu-efi-aarch64/QEMU_EFI.fd -boot menu=on,splash-time=0""", has_device_tree=False),
}


def apt(scratch: Path, *arguments: str) -> None:
    quietly("env", "DEBIAN_ARCHITECTURE=arm64", ROOT / "scripts/debian-apt", "deb", *arguments, cwd=scratch)


def sysroot() -> Path:
    """The libraries that evcheck builds with, and busybox."""
    listed = (ROOT / "scripts/packages/build.txt").read_text().splitlines()
    packages = ["busybox-static", *(name for name in listed if name.endswith("-dev"))]

    def unpack(scratch: Path, folder: Path) -> None:
        apt(scratch, "install", "--download-only", "--no-install-recommends", *packages)
        for package in scratch.glob("archives/*.deb"):
            quietly("dpkg-deb", "--extract", package, folder, cwd=scratch)

    return cached(f"arm64-sysroot-{hashlib.sha256(repr(packages).encode()).hexdigest()[:12]}", unpack)


def kernel(guest: Guest) -> Path:
    def unpack(scratch: Path, folder: Path) -> None:
        apt(scratch, "download", f"?reverse-depends(?exact-name({guest.kernel_package})) ?name(^linux-image)")
        unpack_kernel(next(scratch.glob("*.deb")), scratch, folder)

    return cached(guest.kernel_package, unpack)


def prepare(cmake_variables: Sequence[str]) -> None:
    """It is not optimised, which saves time and changes no benchmark: their loops are assembly. Its addresses are
    fixed, so that a trace can be held against a listing."""
    root, folder = sysroot(), EVCHECK.parent
    quietly("env", f"PKG_CONFIG_SYSROOT_DIR={root}", f"PKG_CONFIG_LIBDIR={root}/usr/lib/{TRIPLE}/pkgconfig",
            "cmake", "-S", ROOT, "-B", folder, "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
            f"-DCMAKE_CXX_COMPILER={TRIPLE}-g++", f"-DCMAKE_SYSROOT={root}", "-DCMAKE_BUILD_TYPE=None",
            "-DCMAKE_SKIP_RPATH=ON", "-DCMAKE_EXE_LINKER_FLAGS=-no-pie",
            *(f"-D{variable}" for variable in cmake_variables), cwd=ROOT)
    quietly("cmake", "--build", folder, "--target", "evcheck", f"-j{len(os.sched_getaffinity(0))}", cwd=ROOT)
    for guest in GUESTS.values():
        kernel(guest)


def install_programs(root: Path) -> None:
    install(EVCHECK, root / "usr/bin/evcheck")
    install(sysroot() / "bin/busybox", root / "bin/busybox")
    (root / "lib").mkdir()
    for library in [*sysroot().glob(f"lib/{TRIPLE}/*.so.*"), *sysroot().glob(f"usr/lib/{TRIPLE}/*.so.*")]:
        shutil.copy(library, root / "lib", follow_symlinks=False)


def describe_caches(scratch: Path, qemu: list[str]) -> list[str]:
    """QEMU's device tree has no caches. This one has those of a Graviton2, less the L3."""
    quietly(*qemu, "-M", "dumpdtb=tree", "-nodefaults", "-display", "none", cwd=scratch)
    for edit in ("-c tree /l2", "-t s tree /l2 compatible cache", "tree /l2 cache-unified", "tree /l2 cache-level 2",
                 "tree /l2 cache-size 1048576", "tree /l2 phandle 2", "tree /cpus/cpu@0 next-level-cache 2",
                 "tree /cpus/cpu@0 d-cache-size 65536", "tree /cpus/cpu@0 i-cache-size 65536"):
        quietly("fdtput", *edit.split(), cwd=scratch)
    return ["-dtb", "tree"]


def boot(name: str, job: str, out: Path, files: Sequence[Path] = ()) -> Outcome:
    """Each of `files` is in /."""
    guest = GUESTS[name]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        make_root(scratch / "root", name, job, kernel(guest), files)
        install_programs(scratch / "root")
        qemu = ["qemu-system-aarch64", "-M", "virt", "-cpu", "neoverse-n1", *guest.qemu.split(),
                "-kernel", str(kernel(guest) / "vmlinuz"), "-append", LINUX_ARGUMENTS]
        return run_guest(scratch, qemu + (describe_caches(scratch, qemu) if guest.has_device_tree else []), out)

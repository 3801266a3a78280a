"""The rig's QEMU, Debian's kernels and perf 6.12. Each is made once, and kept under XDG_CACHE_HOME."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from enum import Enum
from pathlib import Path

import hooks

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "evcheck" / "rig"
QEMU = "qemu-system-x86_64"
QEMU_DEVICES = ["Q35", "VIRTIO_PCI", "VIRTIO_BLK"]
QEMU_OPTIONS = """--target-list=x86_64-softmmu --without-default-features --without-default-devices
    --with-devices-x86_64=rig --enable-tcg --enable-fdt=system --disable-install-blobs
    --disable-debug-info --disable-werror --disable-docs --disable-tools --meson=meson
    --with-git-submodules=ignore --enable-trace-backends=nop --disable-qom-cast-debug
    --extra-cflags=-O1""".split()
# In the order of loading. A kernel has some of them built in.
MODULES = """virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk
    intel-uncore""".split()


PERF_SOURCES = "tools scripts include/uapi arch/x86 arch/arm64/tools Makefile".split()
PERF_OPTIONS = ["DEBUG=1", "WERROR=0", "EXTRA_CFLAGS=-g0", *(f"NO_{feature}=1" for feature in """JEVENTS
    LIBTRACEEVENT LIBELF LIBPYTHON LIBPERL SLANG LIBBPF LIBUNWIND LIBLLVM LIBPFM4 LIBCRYPTO LIBNUMA JVMTI
    SHELLCHECK DEMANGLE AUXTRACE""".split())]


class Linux(Enum):
    """Debian 12's two kernels."""

    V6_1 = "6.1"
    V6_12 = "6.12"


def quietly(*command: str | Path, cwd: Path) -> None:
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout[-4000:]}\n{command[0]} failed")


def cached(name: str, make: Callable[[Path, Path], None]) -> Path:
    """The folder `name`, which make(scratch, folder) fills unless it is there."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / name).exists():
            print(f"Making {CACHE / name}; this happens once.", file=sys.stderr, flush=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                folder = Path(scratch, "made")
                folder.mkdir()
                make(Path(scratch), folder)
                folder.rename(CACHE / name)
    return CACHE / name


def build_qemu(scratch: Path, folder: Path) -> None:
    original = subprocess.check_output([ROOT / "scripts/debian-source", "qemu"], text=True).strip()
    source, build = scratch / "source", scratch / "build"
    shutil.copytree(original, source, symlinks=True)
    hooks.insert_hooks(source)
    (source / "configs/devices/x86_64-softmmu/rig.mak").write_text(
        "".join(f"CONFIG_{device}=y\n" for device in QEMU_DEVICES))
    build.mkdir()
    quietly(source / "configure", *QEMU_OPTIONS, cwd=build)
    quietly("ninja", f"-j{len(os.sched_getaffinity(0))}", QEMU, cwd=build)
    shutil.copy(build / QEMU, folder)


def qemu() -> Path:
    recipe = hashlib.sha256(repr((hooks.HOOKS, QEMU_DEVICES, QEMU_OPTIONS)).encode())
    for file in hooks.GLUE:
        recipe.update(file.read_bytes())
    return cached(f"qemu-{recipe.hexdigest()[:12]}", build_qemu) / QEMU


def perf_6_12() -> Path:
    """Without event tables or optional libraries."""

    def build(scratch: Path, folder: Path) -> None:
        source = subprocess.check_output([str(ROOT / "scripts/debian-source"), "linux-source-6.12", *PERF_SOURCES], text=True)
        quietly("make", "-f", "Makefile.perf", f"-j{len(os.sched_getaffinity(0))}", f"O={scratch}", *PERF_OPTIONS,
                scratch / "perf", cwd=Path(source.strip(), "tools/perf"))
        shutil.copy(scratch / "perf", folder)

    return cached("perf-6.12", build) / "perf"


def unpack_kernel(package: Path, scratch: Path, folder: Path) -> None:
    quietly("dpkg-deb", "--extract", package, "files", cwd=scratch)
    shutil.copy(next(scratch.glob("files/boot/vmlinuz-*")), folder / "vmlinuz")
    (folder / "modules").mkdir()
    for number, name in enumerate(MODULES):
        for module in scratch.glob(f"files/**/{name}.ko*"):
            (folder / f"modules/{number}-{name}.ko").write_bytes(
                subprocess.check_output(["xz", "--decompress", "--stdout", "--force", module]))


def kernel(linux: Linux) -> Path:
    """A folder with vmlinuz and modules/."""

    def unpack(scratch: Path, folder: Path) -> None:
        meta = "linux-image-amd64" if linux is Linux.V6_1 else f"linux-image-{linux.value}-amd64"
        words = subprocess.check_output(["apt-cache", "depends", "--important", meta], text=True).split()
        quietly("apt-get", "download", words[words.index("Depends:") + 1], cwd=scratch)
        unpack_kernel(next(scratch.glob("*.deb")), scratch, folder)

    return cached(f"linux-{linux.value}", unpack)

#!/bin/bash
# install_test.sh BUILD_FOLDER: the installed files and the Debian package, away from the checkout.
set -euo pipefail
build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_DATA_HOME=$work/data
unset EVCHECK_TABLES

# expect TEXT COMMAND...: the command's output holds the text, whatever its status.
expect() {
    local output
    output=$("${@:2}" 2>&1) || true
    [[ $output == *"$1"* ]] || { printf "no '%s' from %s:\n%s\n" "$1" "${*:2}" "$output"; exit 1; }
}

cmake --install "$build" --prefix "$work/a prefix" >/dev/null
export PATH="$work/a prefix/bin:$PATH"
share="$work/a prefix/share"
expect 0x533f24 evcheck L2_RQSTS:MISS --cpu broadwell-ex
expect 0.99996 evcheck judge "$share/evcheck/recordings/local-bit14.txt" --cpu westmere-ex
expect sbatch cat "$(command -v evcheck-slurm)"

expect --check-events man --local-file "$share/man/man1/evcheck.1.gz"
[ -z "$(man --warnings --local-file "$share/man/man1/evcheck.1.gz" 2>&1 >/dev/null)" ]

complete_line() {
    COMP_LINE=$1 COMP_POINT=${#1} bash -c \
        'source "$0"; _evcheck evcheck; printf "<%s>" "${COMPREPLY[@]}"' \
        "$share/bash-completion/completions/evcheck"
}
expect '<lint><list>' complete_line 'evcheck li'
expect '<--baseline>' complete_line 'evcheck lint --ba'
expect '<westmere-ex>' complete_line 'evcheck lint --cpu west'
expect '<L2_RQSTS:MISS>' complete_line 'evcheck encode --cpu BDX l2_rq'
expect '<MISS>' complete_line 'evcheck --cpu BDX L2_RQSTS:MI'

cp -r "$share/doc/evcheck/docs/example" .
cmake -S example -B example/build -DCMAKE_PREFIX_PATH="$work/a prefix" >/dev/null
cmake --build example/build >/dev/null
expect cpu/event=0x24,umask=0x3f/ example/build/encode_example

cpack --config "$build/CPackConfig.cmake" -B "$work/packages" >/dev/null
for library in libpfm4 libhwloc15 libstdc++6; do
    expect "$library" dpkg-deb --field packages/evcheck_*.deb Depends
done
dpkg-deb --extract packages/evcheck_*.deb unpacked
expect 0x533f24 unpacked/usr/bin/evcheck L2_RQSTS:MISS --cpu BDX
expect evcheckConfig.cmake dpkg-deb --contents packages/libevcheck-dev_*.deb

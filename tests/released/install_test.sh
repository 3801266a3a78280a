#!/bin/bash
# install_test.sh BUILD_FOLDER COMPILER: names.txt against an install, and nothing of the checkout.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1 compiler=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --component libraries --prefix "$work/prefix" >/dev/null
python3 "$here/check_names.py" user
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)
find_package(evcheck 0.1.0 REQUIRED)
add_executable(all_names all.cpp)
target_compile_options(all_names PRIVATE -w)
target_link_libraries(all_names PRIVATE
  evcheck::eventdb evcheck::validator evcheck::microbench evcheck::experiments evcheck::results)
END
cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_CXX_COMPILER="$compiler" >/dev/null
cmake --build user/build >/dev/null
user/build/all_names

# Each header alone; one that is newer than names.txt has only to compile.
include=prefix/include/evcheck
find $include -name '*.hpp' -printf '%P\n' >headers
while read -r header; do
    mkdir -p "user/${header%/*}"
    [ -f "user/$header.cpp" ] || echo "#include \"$header\"" >"user/$header.cpp"
done <headers
# Precompiled, the standard library takes a fifth of the time.
grep -rhE '^#include <[a-z_]+>' $include | sort -u >standard.hpp
compile=("$compiler" -std=c++20 -w -I "$include")
"${compile[@]}" -x c++-header standard.hpp -o standard.hpp.gch
xargs -a headers -P "$(nproc)" -I HEADER "${compile[@]}" -include standard.hpp -fsyntax-only user/HEADER.cpp

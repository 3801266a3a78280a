# For scripts/sanitize and scripts/fuzz, which use Clang.
set(EVCHECK_SANITIZER "" CACHE STRING "address (with UBSan and libFuzzer's coverage) or thread")
if(EVCHECK_SANITIZER STREQUAL address)
  set(compile -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all
    -fsanitize=address,undefined,fuzzer-no-link)
  set(link -fsanitize=address,undefined)
elseif(EVCHECK_SANITIZER STREQUAL thread)
  set(compile -gline-tables-only -fsanitize=thread)
  set(link -fsanitize=thread)
elseif(EVCHECK_SANITIZER)
  message(FATAL_ERROR "EVCHECK_SANITIZER is address or thread, not ${EVCHECK_SANITIZER}")
endif()
if(EVCHECK_SANITIZER)
  # Not for C: that is libpfm4's check_events, built by the system's compiler.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${compile}>")
  add_link_options("$<$<LINK_LANGUAGE:CXX>:${link}>")
endif()

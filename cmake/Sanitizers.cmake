# For scripts/sanitize and scripts/fuzz, which use Clang.
set(EVCHECK_SANITIZER "" CACHE STRING "address (with UBSan and libFuzzer's coverage) or thread")
if(EVCHECK_SANITIZER STREQUAL address)
  add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all
    -fsanitize=address,undefined,fuzzer-no-link)
  add_link_options(-fsanitize=address,undefined)
elseif(EVCHECK_SANITIZER STREQUAL thread)
  add_compile_options(-gline-tables-only -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(EVCHECK_SANITIZER)
  message(FATAL_ERROR "EVCHECK_SANITIZER is address or thread, not ${EVCHECK_SANITIZER}")
endif()

# libshoal_emulated is the whole library under sanitizers, with the emulator in place of CUDA.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(fibers OBJECT emulator/fibers.c)
target_include_directories(fibers PRIVATE . "${SHOAL_SOURCE_DIR}")
target_compile_options(fibers PRIVATE -Wall -Wextra -fcf-protection=none)

shoal_library(shoal_emulated emulator/drivers.c)
target_compile_options(shoal_emulated_options INTERFACE ${sanitizers} -Og -g1)
target_link_options(shoal_emulated PUBLIC ${sanitizers})
target_link_libraries(shoal_emulated PRIVATE fibers)
target_include_directories(shoal_emulated PRIVATE .)
set_source_files_properties(emulator/drivers.c PROPERTIES COMPILE_DEFINITIONS
  "HOST_COMPILER=\"${CMAKE_C_COMPILER}\";SOURCE_DIR=\"${SHOAL_SOURCE_DIR}\";TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")

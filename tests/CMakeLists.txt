# libshoal_emulated is the whole library under sanitizers, with the emulator in place of CUDA and HIP.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(fibers OBJECT emulator/fibers.c)
target_include_directories(fibers PRIVATE . "${SHOAL_SOURCE_DIR}")
target_compile_options(fibers PRIVATE -Wall -Wextra -fcf-protection=none)

# It runs only where it is built, so that processor's instruction set stands for all.
if(avx2 IN_LIST SHOAL_INSTRUCTION_SETS)
  set(SHOAL_FLAGS_baseline -march=native)
endif()
set(SHOAL_INSTRUCTION_SETS baseline)
shoal_library(shoal_emulated emulator/drivers.c emulator/faults.c emulator/mock_cusolver.c)
target_compile_definitions(shoal_emulated_options INTERFACE NATIVE_ONLY QUICK_BUILD)
target_compile_options(shoal_emulated_options INTERFACE ${sanitizers} -Og -g1)
target_link_options(shoal_emulated PUBLIC ${sanitizers})
target_link_options(shoal_emulated PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=posix_memalign)
target_link_libraries(shoal_emulated PRIVATE fibers)
target_include_directories(shoal_emulated PRIVATE .)
set_source_files_properties(emulator/drivers.c PROPERTIES COMPILE_DEFINITIONS
  "HOST_COMPILER=\"${CMAKE_C_COMPILER}\";SOURCE_DIR=\"${SHOAL_SOURCE_DIR}\";TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")

function(interface_test library)
  add_executable(test_${library} c/test_interface.c)
  target_compile_options(test_${library} PRIVATE -Wall -Wextra)
  target_link_libraries(test_${library} PRIVATE ${library} m)
  foreach(device IN LISTS ARGN)
    add_test(NAME "${library}/${device}" COMMAND test_${library} ${device})
    set_tests_properties("${library}/${device}" PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                         "SHOAL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels;ASAN_OPTIONS=allocator_may_return_null=1")
  endforeach()
endfunction()

set(SHOAL_INSTALLED "" CACHE FILEPATH "A libshoal.so to test, so that the target `checks` does not build another")
set(plain shoal)
if(SHOAL_INSTALLED)
  set(plain installed)
  add_library(installed INTERFACE)
  target_include_directories(installed INTERFACE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(installed INTERFACE "${SHOAL_INSTALLED}" -Wl,--no-as-needed "${SHOAL_OPENBLAS}")
endif()
interface_test(${plain} cpu cuda:0 hip:0)
interface_test(shoal_emulated cpu emu32:1 emu64:0)

add_executable(test_overlap c/test_overlap.c "${SHOAL_SOURCE_DIR}/core/overlap.c" "${SHOAL_SOURCE_DIR}/core/array.c")
target_link_libraries(test_overlap PRIVATE shoal_options)
add_test(NAME overlap COMMAND test_overlap)

add_custom_target(checks DEPENDS test_${plain} test_shoal_emulated test_overlap)

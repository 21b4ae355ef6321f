# shoal_library(target sources...) builds the library, with `sources` supplying the list of GPU drivers.
# The tests use it too, for their sanitized copy.
set(SHOAL_SOURCE_DIR "${PROJECT_SOURCE_DIR}/src")
file(GLOB SHOAL_GPU_KERNELS CONFIGURE_DEPENDS "${SHOAL_SOURCE_DIR}/*/gpu_*.c")
file(GLOB SHOAL_CPU_KERNELS CONFIGURE_DEPENDS "${SHOAL_SOURCE_DIR}/*/cpu_*.c")
file(GLOB SHOAL_HOST_SOURCES CONFIGURE_DEPENDS "${SHOAL_SOURCE_DIR}/*/*.c")
list(REMOVE_ITEM SHOAL_HOST_SOURCES ${SHOAL_GPU_KERNELS} ${SHOAL_CPU_KERNELS})
list(FILTER SHOAL_HOST_SOURCES EXCLUDE REGEX "/src/(xla/[^/]*|device/drivers.c)$")

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE "${SHOAL_SOURCE_DIR}" "${SHOAL_SOURCE_DIR}/*/*.h" ${SHOAL_GPU_KERNELS})
list(FILTER embedded EXCLUDE REGEX "^(bindings|core|device)/")
list(TRANSFORM embedded PREPEND "${SHOAL_SOURCE_DIR}/" OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT sources.c
  COMMAND ${CMAKE_COMMAND} "-DROOT=${SHOAL_SOURCE_DIR}" "-DFILES=${embedded}" -DOUTPUT=sources.c
          -P "${CMAKE_CURRENT_LIST_DIR}/embed.cmake"
  DEPENDS ${embedded_paths} "${CMAKE_CURRENT_LIST_DIR}/embed.cmake"
  VERBATIM)

# One object library holds the embedded text, so that parallel builds generate it once.
add_library(shoal_sources OBJECT "${PROJECT_BINARY_DIR}/sources.c")
target_include_directories(shoal_sources PRIVATE "${SHOAL_SOURCE_DIR}")
target_compile_options(shoal_sources PRIVATE "--embed-dir=${SHOAL_SOURCE_DIR}")

set(SHOAL_INSTRUCTION_SETS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND SHOAL_INSTRUCTION_SETS avx2 avx512)
endif()
set(SHOAL_FLAGS_avx2 -mavx2 -mfma)
set(SHOAL_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512)

function(shoal_library target)
  # What every part of this library is compiled with.
  add_library(${target}_options INTERFACE)
  target_include_directories(${target}_options INTERFACE "${PROJECT_SOURCE_DIR}/include" "${SHOAL_SOURCE_DIR}")
  target_compile_definitions(${target}_options INTERFACE _GNU_SOURCE "SHOAL_VERSION=\"${PROJECT_VERSION}\""
                                                         "OPENBLAS_PREFIX=${SHOAL_OPENBLAS_PREFIX}")
  # Kernels say where they fuse a multiply and an add, so every variant of one rounds alike.
  target_compile_options(${target}_options INTERFACE -Wall -Wextra -ffp-contract=off -fno-math-errno)

  add_library(${target} SHARED ${SHOAL_HOST_SOURCES} ${ARGN})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(${target} PRIVATE ${target}_options shoal_sources OpenMP::OpenMP_C Threads::Threads
                                          "${SHOAL_OPENBLAS}" ${CMAKE_DL_LIBS} m)
  foreach(set IN LISTS SHOAL_INSTRUCTION_SETS)
    foreach(type F32 F64 C64 C128)
      set(kernels ${target}_${set}_${type})
      add_library(${kernels} OBJECT ${SHOAL_CPU_KERNELS})
      target_compile_definitions(${kernels} PRIVATE TYPE=${type} CPU_KERNEL_SUFFIX=_${set}_${type})
      target_compile_options(${kernels} PRIVATE ${SHOAL_FLAGS_${set}})
      if(DEFINED ENV{SHOAL_TUNE_ONLY} AND NOT "${set}_${type}" MATCHES "$ENV{SHOAL_TUNE_ONLY}")
        target_compile_options(${kernels} PRIVATE -O1 -w -DQUICK_BUILD)
      endif()
      target_link_libraries(${kernels} PRIVATE ${target}_options)
      target_link_libraries(${target} PRIVATE ${kernels})
    endforeach()
  endforeach()
endfunction()

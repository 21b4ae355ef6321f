/* NVRTC and hipRTC, declared by hand for compiler.c. tests/test_vendor_headers.py checks all of it. */
#pragma once
#include "device/library.h"

enum { COMPILER_OUT_OF_MEMORY = 1, COMPILER_INVALID_OPTION = 5 };

typedef struct {
    const char *(*error_string)(int result);
    int (*create)(void **program, const char *source, const char *name, int headers, const char *const *texts,
                  const char *const *names);
    int (*destroy)(void **program);
    int (*compile)(void *program, int count, const char *const *options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *log);
    int (*code_size)(void *program, size_t *size);
    int (*code)(void *program, char *code);
} compiler_api;

static compiler_api nvrtc, hiprtc;
static int (*nvrtc_version)(int *major, int *minor); /* hipRTC's does not tell releases apart */

static const library_symbol nvrtc_symbols[] = {
    {"nvrtcVersion", &nvrtc_version},        {"nvrtcGetErrorString", &nvrtc.error_string},
    {"nvrtcCreateProgram", &nvrtc.create},   {"nvrtcDestroyProgram", &nvrtc.destroy},
    {"nvrtcCompileProgram", &nvrtc.compile}, {"nvrtcGetProgramLogSize", &nvrtc.log_size},
    {"nvrtcGetProgramLog", &nvrtc.log},      {"nvrtcGetCUBINSize", &nvrtc.code_size},
    {"nvrtcGetCUBIN", &nvrtc.code},
};

static const library_symbol hiprtc_symbols[] = {
    {"hiprtcGetErrorString", &hiprtc.error_string}, {"hiprtcCreateProgram", &hiprtc.create},
    {"hiprtcDestroyProgram", &hiprtc.destroy},      {"hiprtcCompileProgram", &hiprtc.compile},
    {"hiprtcGetProgramLogSize", &hiprtc.log_size},  {"hiprtcGetProgramLog", &hiprtc.log},
    {"hiprtcGetCodeSize", &hiprtc.code_size},       {"hiprtcGetCode", &hiprtc.code},
};

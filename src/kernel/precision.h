/* The machine types behind TYPE. */
#pragma once
#include "kernel/base.h"

#define IS_COMPLEX (TYPE == C64 || TYPE == C128)
#define IS_DOUBLE (TYPE == F64 || TYPE == C128)

#if IS_DOUBLE
typedef double number;
typedef i64 number_bits;
#define NUMBER_BYTES 8
#define MATH(function) function
enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };
#else
typedef float number;
typedef int number_bits;
#define NUMBER_BYTES 4
#define MATH(function) function##f
enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127 };
#endif

enum { PARTS = IS_COMPLEX ? 2 : 1, ELEMENT_BYTES = PARTS * NUMBER_BYTES };

#define ALL_BUT_SIGN ((number_bits)(~0ULL >> (65 - 8 * NUMBER_BYTES)))
#define QUIET_NAN_BITS ((number_bits)(4 * EXPONENT_BIAS + 3) << (MANTISSA_BITS - 1))

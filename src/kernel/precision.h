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

/* Half the distance from 1 to the next number, and a range in which sums of squares lose nothing. */
#define EPS ((number)(IS_DOUBLE ? 1.1102230246251565e-16 : 5.9604644775390625e-8))
#define LEAST_SQUARE ((number)(IS_DOUBLE ? 1e-270 : 1e-29))
#define MOST_SQUARE ((number)(IS_DOUBLE ? 1e270 : 1e29))

#define ALL_BUT_SIGN ((number_bits)(~0ULL >> (65 - 8 * NUMBER_BYTES)))
#define QUIET_NAN_BITS ((number_bits)(4 * EXPONENT_BIAS + 3) << (MANTISSA_BITS - 1))

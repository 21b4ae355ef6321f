/* The entry points of the random functions, and the types that each takes. */
#include "core/arguments.h"
#include "core/error.h"
#include "kernel/half.h"
#include "random/bind.h"

static shoal_status check_type(const char *name, shoal_type type, bool suits, const char *expected) {
    if (suits) return SHOAL_OK;
    return fail(SHOAL_INVALID_ARGUMENT, "%s has type %s, expected %s", name, type_name(type), expected);
}

static shoal_status check_real(const char *name, shoal_type type) {
    return check_type(name, type, is_real_floating(type), "float16, bfloat16, float32 or float64");
}

static shoal_status check_integer(const char *name, shoal_type type) {
    return check_type(name, type, is_signed_integer(type) || is_unsigned_integer(type), "an integer type");
}

static shoal_status check_types(random_call call) {
    const shoal_type type = call.result->type;
    switch (call.task) {
    case BITS: return check_type("result", type, is_unsigned_integer(type), "an unsigned integer type");
    case UNIFORM: return check_real("result", type);
    case NORMAL:
        return check_type("result", type, is_real_floating(type) || (type_size(type) && is_complex(type)),
                          "a real or complex floating type");
    case BERNOULLI:
    case FINE_BERNOULLI:
        TRY(check_real("p", call.drawn));
        return check_type("result", type, type == SHOAL_BOOL, "bool");
    case RANDINT:
        for (int p = 0; p < 2; p++) TRY(check_integer(call.parameter[p].name, call.parameter[p].type));
        return check_integer("result", type);
    default: return SHOAL_OK; /* keys are checked as they are bound */
    }
}

static shoal_status draw(const shoal_context *context, random_call call) {
    TRY(check_types(call));
    return run_random(context, call);
}

static shoal_status draw_result(const shoal_context *context, int task, u64 offset, const shoal_array *key,
                                random_parameter first, random_parameter second, const shoal_array *result) {
    return draw(context, (random_call){task, result->type, offset, key, result, {first, second}});
}

static const random_parameter unused = {0};

static random_parameter each(const char *name, const shoal_array *array, shoal_type type) {
    return (random_parameter){name, array, type, 0};
}

static random_parameter real_number(const char *name, double x, shoal_type type) {
    random_parameter number = {name, nullptr, type, bits_of_float((float)x)};
    if (type == SHOAL_F16) number.constant = half_of((float)x);
    if (type == SHOAL_BF16) number.constant = bfloat_of((float)x);
    if (type == SHOAL_F64) memcpy(&number.constant, &x, sizeof x);
    return number;
}

shoal_status shoal_threefry2x32(shoal_context *context, shoal_array k0, shoal_array k1, shoal_array x0,
                                shoal_array x1, shoal_array y0, shoal_array y1) {
    return reported_by("threefry2x32", run_threefry(context, (shoal_array[]){k0, k1, x0, x1, y0, y1}));
}

void shoal_random_key(int64_t seed, uint32_t key[2]) {
    key[0] = seed == (int32_t)seed ? 0 : (uint32_t)((uint64_t)seed >> 32);
    key[1] = (uint32_t)seed;
}

shoal_status shoal_random_split(shoal_context *context, uint64_t offset, shoal_array key,
                                shoal_array result) {
    return reported_by("random_split", draw_result(context, SPLIT, offset, &key, unused, unused, &result));
}

shoal_status shoal_random_fold_in(shoal_context *context, shoal_array key, shoal_array data,
                                  shoal_array result) {
    const random_parameter low_word = each("data", &data, SHOAL_U32);
    return reported_by("random_fold_in", draw_result(context, BLOCKS, 0, &key, unused, low_word, &result));
}

shoal_status shoal_random_bits(shoal_context *context, uint64_t offset, shoal_array key, shoal_array result) {
    return reported_by("random_bits", draw_result(context, BITS, offset, &key, unused, unused, &result));
}

shoal_status shoal_random_uniform(shoal_context *context, uint64_t offset, double minval, double maxval,
                                  shoal_array key, shoal_array result) {
    const random_parameter low = real_number("minval", minval, result.type),
                           high = real_number("maxval", maxval, result.type);
    return reported_by("random_uniform", draw_result(context, UNIFORM, offset, &key, low, high, &result));
}

shoal_status shoal_random_uniform_each(shoal_context *context, uint64_t offset, shoal_array key,
                                       shoal_array minval, shoal_array maxval, shoal_array result) {
    const random_parameter low = each("minval", &minval, result.type),
                           high = each("maxval", &maxval, result.type);
    return reported_by("random_uniform_each",
                       draw_result(context, UNIFORM, offset, &key, low, high, &result));
}

shoal_status shoal_random_normal(shoal_context *context, uint64_t offset, shoal_array key,
                                 shoal_array result) {
    return reported_by("random_normal", draw_result(context, NORMAL, offset, &key, unused, unused, &result));
}

static shoal_status bernoulli(const shoal_context *context, u64 offset, shoal_bernoulli_mode mode,
                              random_parameter p, const shoal_array *key, const shoal_array *result) {
    TRY(check_choice("mode", (int)mode, SHOAL_BERNOULLI_HIGH));
    if (mode == SHOAL_BERNOULLI_HIGH && offset)
        return fail(SHOAL_INVALID_ARGUMENT,
                    "the high mode takes no offset, as its values depend on their count");
    const int task = mode == SHOAL_BERNOULLI_HIGH ? FINE_BERNOULLI : BERNOULLI;
    return draw(context, (random_call){task, p.type, offset, key, result, {p, unused}});
}

shoal_status shoal_random_bernoulli(shoal_context *context, uint64_t offset, shoal_bernoulli_mode mode,
                                    shoal_type p_type, double p, shoal_array key, shoal_array result) {
    return reported_by("random_bernoulli",
                       bernoulli(context, offset, mode, real_number("p", p, p_type), &key, &result));
}

shoal_status shoal_random_bernoulli_each(shoal_context *context, uint64_t offset, shoal_bernoulli_mode mode,
                                         shoal_array key, shoal_array p, shoal_array result) {
    return reported_by("random_bernoulli_each",
                       bernoulli(context, offset, mode, each("p", &p, p.type), &key, &result));
}

shoal_status shoal_random_randint(shoal_context *context, uint64_t offset, int64_t minval, int64_t maxval,
                                  shoal_array key, shoal_array result) {
    const random_parameter low = {"minval", nullptr, SHOAL_I64, minval},
                           high = {"maxval", nullptr, SHOAL_I64, maxval};
    return reported_by("random_randint", draw_result(context, RANDINT, offset, &key, low, high, &result));
}

shoal_status shoal_random_randint_each(shoal_context *context, uint64_t offset, shoal_array key,
                                       shoal_array minval, shoal_array maxval, shoal_array result) {
    const random_parameter low = each("minval", &minval, minval.type),
                           high = each("maxval", &maxval, maxval.type);
    return reported_by("random_randint_each",
                       draw_result(context, RANDINT, offset, &key, low, high, &result));
}

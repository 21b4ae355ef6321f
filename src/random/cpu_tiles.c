/* CPU kernel: a tile of elements goes through a few loops in the first cache, which the compiler vectorises.
 */
#include "random/cpu.h"
#include "random/value.h"

/* Loops run on to a multiple of WHOLE_VECTORS, and so need no code for a remainder. */
enum { WHOLE_VECTORS = 16, SHORTEST_RUN = 16 };

typedef struct __attribute__((aligned(64))) {
    u32 first[2][TILE], second[2][TILE]; /* each stream's counters, and then its blocks */
    u64 key[2][TILE], parameter[2][TILE];
    word part[PARTS][TILE];
} tile;

typedef struct {
    i64 first;
    int count;
} span;

INLINE int padded_count(span s) { return (s.count + WHOLE_VECTORS - 1) & -WHOLE_VECTORS; }
INLINE pair held_pair(const tile *t, int stream, int i) {
    return pair_of(t->first[stream][i], t->second[stream][i]);
}
INLINE void hold_pair(tile *t, int stream, int i, pair x) {
    t->first[stream][i] = x.first;
    t->second[stream][i] = x.second;
}

static void blocks_of_one_key(const random_job *job, span s, tile *t) {
    const int task = job->form.task;
    for (int stream = 0; stream < streams_of(task); stream++) {
        const pair key = stream_key(task, key_at(job, s.first), stream, 1);
        const pair start = counter_of(stream_start(job, task, stream) +
                                      key_offset_at(job, job->form, s.first) + sample_of(job, s.first));
        for (int i = 0; i < padded_count(s); i++) {
            const u32 low = start.second + i;
            hold_pair(t, stream, i, threefry(key, pair_of(start.first + (low < start.second), low), 1));
        }
    }
}

static void add_key_offsets(const random_job *job, span s, int stream, tile *t) {
    u64 words[2][TILE];
    for (int k = 0; k < 2; k++)
        gather_elements(&job->batch, &job->key_offset[k], 4, s.first, s.count, words[k]);
    for (int i = 0; i < s.count; i++) {
        const u64 counter = (u64)t->first[stream][i] << 32 | t->second[stream][i];
        hold_pair(t, stream, i, counter_of(counter + (words[0][i] << 32 | words[1][i])));
    }
}

static void set_counters(const random_job *job, span s, int stream, tile *t) {
    if (job->form.task == BLOCKS) {
        for (int i = 0; i < padded_count(s); i++)
            hold_pair(t, 0, i, pair_of((u32)t->parameter[0][i], (u32)t->parameter[1][i]));
        return;
    }
    const u64 start = stream_start(job, job->form.task, stream);
    i64 sample = sample_of(job, s.first);
    for (int i = 0; i < padded_count(s); i++, sample = sample + 1 < job->samples ? sample + 1 : 0)
        hold_pair(t, stream, i, counter_of(start + sample));
    if (job->form.keys_have_offsets) add_key_offsets(job, s, stream, t);
}

INLINE void encrypt_counters(int task, span s, int stream, tile *t) {
    for (int i = 0; i < padded_count(s); i++) {
        const pair key = stream_key(task, pair_of((u32)t->key[0][i], (u32)t->key[1][i]), stream, 1);
        hold_pair(t, stream, i, threefry(key, held_pair(t, stream, i), 1));
    }
}

static void blocks_of_many_keys(const random_job *job, span s, tile *t) {
    for (int k = 0; k < 2; k++) gather_elements(&job->batch, &job->key[k], 4, s.first, s.count, t->key[k]);
    for (int stream = 0; stream < streams_of(job->form.task); stream++) {
        set_counters(job, s, stream, t);
        if (splits_key(job->form.task))
            encrypt_counters(RANDINT, s, stream, t);
        else
            encrypt_counters(BITS, s, stream, t);
    }
}

static void gather_parameters(const random_job *job, span s, tile *t) {
    for (int p = 0; p < 2; p++) {
        const int bytes = job->form.parameter_bytes[p];
        if (bytes) gather_elements(&job->batch, &job->parameter[p], bytes, s.first, s.count, t->parameter[p]);
        for (int i = 0; !bytes && i < s.count; i++) t->parameter[p][i] = job->constant[p];
    }
}

INLINE void make_value(random_form form, limits within, tile *t, int i) {
    const pair block = held_pair(t, 0, i), other = held_pair(t, streams_of(form.task) - 1, i);
    UNROLLED_FOR (int part = 0; part < PARTS; part++)
        t->part[part][i] = value_of(form, within, block, other, part);
}

/* `task` and `format` are constants. */
INLINE void make_values_as(int task, int format, const random_job *job, span s, bool varying, tile *t) {
    random_form form = job->form;
    form.task = task;
    form.format = format;
    if (varying && task != BITS && task != SPLIT && task != NORMAL) {
        for (int i = 0; i < padded_count(s); i++)
            make_value(form, limits_of(job, form, t->parameter[0][i], t->parameter[1][i]), t, i);
        return;
    }
    const limits within =
        limits_of(job, form, parameter_at(job, form, 0, s.first), parameter_at(job, form, 1, s.first));
    for (int i = 0; i < padded_count(s); i++) make_value(form, within, t, i);
}

INLINE void make_floating_values(int task, const random_job *job, span s, bool varying, tile *t) {
    if (TYPE == F32 && job->form.format == HALF_FORMAT)
        make_values_as(task, HALF_FORMAT, job, s, varying, t);
    else if (TYPE == F32 && job->form.format == BFLOAT_FORMAT)
        make_values_as(task, BFLOAT_FORMAT, job, s, varying, t);
    else
        make_values_as(task, FULL_FORMAT, job, s, varying, t);
}

static void make_values(const random_job *job, span s, bool varying, tile *t) {
    const int task = job->form.task;
    if (task == NORMAL)
        make_floating_values(NORMAL, job, s, varying, t);
    else if (IS_COMPLEX)
        make_values_as(SPLIT, FULL_FORMAT, job, s, varying, t);
    else if (task == UNIFORM)
        make_floating_values(UNIFORM, job, s, varying, t);
    else if (task == BERNOULLI)
        make_floating_values(BERNOULLI, job, s, varying, t);
    else if (task == FINE_BERNOULLI)
        make_floating_values(FINE_BERNOULLI, job, s, varying, t);
    else if (task == RANDINT)
        make_values_as(RANDINT, FULL_FORMAT, job, s, varying, t);
    else
        make_values_as(BITS, FULL_FORMAT, job, s, varying, t);
}

INLINE void store_packed(char *restrict to, int bytes, int count, const tile *restrict t) {
    for (int i = 0; i < count; i++)
        UNROLLED_FOR (int part = 0; part < PARTS; part++)
            store_unsigned(to + (i64)(i * PARTS + part) * bytes, bytes, t->part[part][i]);
}

static void store_values(const random_job *job, span s, const tile *t) {
    const batch_shape *batch = &job->batch;
    const int bytes = job->form.part_bytes, last = batch->dims - 1;
    char *to = matrix_at(batch, &job->result[0], s.first);
    bool packed = s.first % batch->extent[last] + s.count <= batch->extent[last];
    for (int part = 0; part < PARTS; part++)
        packed = packed && job->result[part].batch_step[last] == PARTS * bytes &&
                 matrix_at(batch, &job->result[part], s.first) == to + part * bytes;
    if (!packed)
        for (int part = 0; part < PARTS; part++)
            scatter_elements(batch, &job->result[part], bytes, s.first, s.count, t->part[part], NUMBER_BYTES);
    else if (IS_COMPLEX || bytes == NUMBER_BYTES)
        store_packed(to, NUMBER_BYTES, s.count, t);
    else if (bytes == 2)
        store_packed(to, 2, s.count, t);
    else
        store_packed(to, 1, s.count, t);
}

/* Tiles end with a line or with a key's samples, unless those are too short to fill vectors. */
void CPU_KERNEL(random_tiles)(const void *work, i64 first, i64 count, void *scratch) {
    (void)scratch;
    const random_job *job = work;
    const bool in_lines = job->line >= SHORTEST_RUN, one_key = job->samples >= SHORTEST_RUN;
    const bool varying = !in_lines && (job->form.parameter_bytes[0] || job->form.parameter_bytes[1]);
    const i64 run = in_lines ? job->line : one_key ? job->samples : job->batch.count;
    tile t;
    if (varying || !one_key) memset(&t, 0, sizeof t); /* for the padding of what is gathered */
    for (span s = {first, 0}; s.first < first + count; s.first += s.count) {
        s.count = (int)MIN(MIN(first + count - s.first, run - s.first % run), TILE);
        if (varying) gather_parameters(job, s, &t);
        (one_key ? blocks_of_one_key : blocks_of_many_keys)(job, s, &t);
        make_values(job, s, varying, &t);
        store_values(job, s, &t);
    }
}

/* GPU kernel: a block takes a chunk of a line, whose elements share a key and parameters. */
#include "random/thread.h"

enum { VALUE_BYTES = PARTS * PART_BYTES, UNIT_VALUES = 16 / VALUE_BYTES };

INLINE void pack(wide_unit *unit, int at, word part) {
    const u64 bits = part & (~0ULL >> (64 - 8 * PART_BYTES));
    unit->words[at / 4] |= (u32)bits << at % 4 * 8;
    if (PART_BYTES == 8) unit->words[at / 4 + 1] = (u32)(bits >> 32);
}

/* The counters' high words do not change. */
INLINE wide_unit unit_at(source from, pair counter, pair other, u32 ahead) {
    wide_unit unit = {{0, 0, 0, 0}};
    UNROLLED_FOR (int i = 0; i < UNIT_VALUES; i++) {
        const value v = draw(from, pair_of(counter.first, counter.second + i),
                             pair_of(other.first, other.second + i), ahead);
        UNROLLED_FOR (int part = 0; part < PARTS; part++)
            pack(&unit, i * VALUE_BYTES + part * PART_BYTES, v.part[part]);
    }
    return unit;
}

/* In a loop that all threads leave together, NVIDIA's compiler keeps `one` in a uniform register. That spares
   each addition a read of the register file, whose ports are otherwise the limit. */
INLINE void write_units(source from, pair counter, pair other, wide_unit *to, int units) {
    enum { PASS = 2 * THREADS };
    wide_unit *own = to + thread_index();
    int first = 0;
    ROLLED_FOR (; first + PASS <= units; first += PASS, own += PASS)
        UNROLLED_FOR (int u = 0; u < PASS; u += THREADS)
            own[u] = unit_at(from, counter, other, (thread_index() + u + first) * UNIT_VALUES);
    ROLLED_FOR (int u = first + thread_index(); u < units; u += THREADS)
        to[u] = unit_at(from, counter, other, u * UNIT_VALUES);
}

INLINE bool carries(pair counter, int count) { return counter.second > ~0U - count; }

INLINE void run(const random_job *job, i64 block) {
    const i64 chunks = job->chunks, line = block < chunks ? 0 : block / chunks;
    const i64 start = (block - line * chunks) * job->chunk, first = line * job->line + start;
    const int count = (int)MIN(job->line - start, job->chunk);
    const u64 sample = place_of(job, first);
    const source from = source_at(job, first);

    char *to[PARTS];
    bool packed = true;
    UNROLLED_FOR (int part = 0; part < PARTS; part++) {
        to[part] = matrix_at(&job->batch, &job->result[part], first);
        packed = packed && to[part] == to[0] + part * PART_BYTES &&
                 job->result[part].batch_step[BATCH_DIMS - 1] == VALUE_BYTES;
    }
    const pair counter = counter_at(job, 0, sample), other = counter_at(job, 1, sample);
    const bool in_units =
        packed && (u64)to[0] % 16 == 0 && !carries(counter, count) && !carries(other, count);
    const int units = in_units ? count / UNIT_VALUES : 0;
    if (units) write_units(from, counter, other, (wide_unit *)to[0], units);

    ROLLED_FOR (int i = units * UNIT_VALUES + thread_index(); i < count; i += THREADS) {
        const value v = draw(from, counter_at(job, 0, sample + i), counter_at(job, 1, sample + i), 0);
        UNROLLED_FOR (int part = 0; part < PARTS; part++)
            store_unsigned(to[part] + i * job->result[part].batch_step[BATCH_DIMS - 1], PART_BYTES,
                           v.part[part]);
    }
}

ENTRY(run, random_job)

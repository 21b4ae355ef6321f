/* GPU kernel: a thread undoes what gpu_compress.c's scaling did to a matrix's results. */
#include "kernel/simt.h"
#include "kernel/view.h"
#include "svd/job.h"
#include "svd/rescale.h"

INLINE void run(const svd_job *job, i64 block) {
    const i64 place = block * THREADS + thread_index(), index = job->part.first + place;
    if (place >= job->part.count) return;
    const real *ups = (const real *)job->part.ups + place * (1 + job->right_hand_sides);
    FOR_BY_4 (int i = 0; i < job->form.n; i++)
        *(real *)element_at(&job->batch, &job->values, index, i, 0) *= ups[0];
    ROLLED_FOR (int j = 0; j < job->right_hand_sides; j++) {
        const view x = from(view_of(&job->batch, &job->x, index), 0, j);
        FOR_BY_4 (int i = 0; i < job->form.n; i++)
            *at(x, i, 0) = unscaled_solution(*at(x, i, 0), ups[0], ups[1 + j]);
        real *residual = (real *)element_at(&job->batch, &job->residuals, index, 0, j);
        *residual = unscaled_residual(*residual, ups[1 + j]);
    }
}

ENTRY(run, svd_job)

/* cuSOLVER's names for what cusolver_api.h declares. */
#pragma once
#include "device/cusolver_api.h"
#include "device/library.h"

static cusolver_api cusolver;

static const library_symbol cusolver_symbols[] = {
    {"cusolverDnCreate", &cusolver.create},
    {"cusolverDnSetStream", &cusolver.set_stream},
    {"cusolverDnXpotrf_bufferSize", &cusolver.potrf_needs},
    {"cusolverDnXpotrf", &cusolver.potrf},
    {"cusolverDnXgeqrf_bufferSize", &cusolver.geqrf_needs},
    {"cusolverDnXgeqrf", &cusolver.geqrf},
    {"cusolverDnXsyevd_bufferSize", &cusolver.syevd_needs},
    {"cusolverDnXsyevd", &cusolver.syevd},
    {"cusolverDnSorgqr_bufferSize", &cusolver.orgqr_needs[0]},
    {"cusolverDnSorgqr", &cusolver.orgqr[0]},
    {"cusolverDnDorgqr_bufferSize", &cusolver.orgqr_needs[1]},
    {"cusolverDnDorgqr", &cusolver.orgqr[1]},
    {"cusolverDnCungqr_bufferSize", &cusolver.orgqr_needs[2]},
    {"cusolverDnCungqr", &cusolver.orgqr[2]},
    {"cusolverDnZungqr_bufferSize", &cusolver.orgqr_needs[3]},
    {"cusolverDnZungqr", &cusolver.orgqr[3]},
};

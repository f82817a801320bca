/* The checks of `ck doctor`. Each adds objects to `checks`, the array that --json prints. */
#pragma once

#include "cli/context.h"
#include "format/json.h"
#include "host/gpu.h"

#define CK_DOCTOR_ADD_GPUS "ck start --recreate --gpus all"

typedef enum {
    CK_HEALTH_OK,
    CK_HEALTH_WARNING,
    CK_HEALTH_BROKEN,
} CkHealth;

typedef struct {
    CkContext *context;
    CkJson *checks;
    const CkGpus *gpus;
    bool inside;        /* a container */
    bool must_build;    /* here, since no container can */
    char *container;    /* the name of this checkout's, when it runs; owned */
    bool gpus_declined; /* that container was made with --gpus none */
} CkDoctor;

/* The text's first line is the finding; the rest, as in an error, is the fix. */
void ck_doctor_add(const CkDoctor *doctor, const char *name, CkHealth health, const char *format,
                   ...) G_GNUC_PRINTF(4, 5);

/* Warns when the file system of `path` has less than `comfortable` bytes free. */
void ck_doctor_check_space(const CkDoctor *doctor, const char *name, const char *path,
                           uint64_t comfortable, const char *fix);

/* Engine, image and container. Sets `must_build` and `container`. */
void ck_doctor_check_containers(CkDoctor *doctor);
/* Driver, devices and visibility. */
void ck_doctor_check_gpus(const CkDoctor *doctor);
/* Toolchain, memory, disk and build tree. */
void ck_doctor_check_building(const CkDoctor *doctor);

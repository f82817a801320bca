/* What the checks of `ck doctor` look at, and what they have found. */
#pragma once

#include "host/gpu.h"

#include <stdint.h>

#define CK_DOCTOR_ADD_GPUS "ck start --recreate --gpus all"

typedef enum {
    CK_HEALTH_OK,
    CK_HEALTH_WARNING,
    CK_HEALTH_BROKEN,
} CkHealth;

typedef struct {
    bool inside; /* a container */
    char *name;
    CkHealth health;
    char *message;
    char *fix; /* may be NULL */
} CkFinding;

typedef struct {
    GPtrArray *findings; /* of CkFinding */
    CkGpus *gpus;
    const char *name_given; /* the container's, when the user named one */
    bool inside;            /* a container */
    bool uses_container;    /* this project does */
    bool must_build;        /* here, since no container can */
    char *container;        /* the name of this checkout's, when it runs */
    bool gpus_declined;     /* that container was made with --gpus none */
} CkDoctor;

CkDoctor *ck_doctor_new(void);
void ck_doctor_free(CkDoctor *doctor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkDoctor, ck_doctor_free)

/* "ok", "warning" or "broken". */
const char *ck_doctor_health_name(CkHealth health);
/* Whether nothing is broken. */
bool ck_doctor_is_healthy(const CkDoctor *doctor);

/* The text's first line is the finding; the rest, as in an error, is the fix. */
void ck_doctor_add(const CkDoctor *doctor, const char *name, CkHealth health, const char *format,
                   ...) G_GNUC_PRINTF(4, 5);

/* Warns when the file system of `path` has less than `comfortable` bytes free. */
void ck_doctor_check_space(const CkDoctor *doctor, const char *name, const char *path,
                           uint64_t comfortable, const char *fix);

/* What a failed task's log says went wrong, and whether it would again. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    CK_FAULT_OF_CHANCE,       /* or of one GPU or node: another try may succeed */
    CK_FAULT_OF_SIZES,        /* in the task's own sizes */
    CK_FAULT_OF_CANDIDATE,    /* a value of a parameter is not allowed */
    CK_FAULT_OF_NO_KERNEL,    /* none of the candidates is valid */
    CK_FAULT_OF_GROUP,        /* in the part of the config that its group's tasks share */
    CK_FAULT_OF_INSTALLATION, /* in Tensile as it is installed where the task ran */
} CkFault;

typedef struct {
    CkFault fault;
    char *message; /* a line of the log; NULL when none stands out */
} CkDiagnosis;

CkDiagnosis ck_diagnose_log(const char *path);
void ck_diagnosis_clear(CkDiagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkDiagnosis, ck_diagnosis_clear)

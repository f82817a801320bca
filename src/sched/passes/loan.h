/* The cores that the scheduler lends to one compile. They go back when the link closes. */
#pragma once

#include "base/fd.h"

#include <sys/types.h>

typedef struct {
    CkFd link;
    pid_t launcher;
    unsigned cores; /* that may be used now, the job's own among them */
    unsigned wanted;
    bool host_waits;
} CkLoan;

/* Asks for a second core for the job of `launcher`. False if there is none. */
bool ck_loan_open(CkLoan *loan, pid_t launcher);

/* Says how many cores could be kept busy, and whether the host pass holds memory besides. */
void ck_loan_want(CkLoan *loan, unsigned cores, bool host_waits);

/* Call when the link is readable: the scheduler has more to lend, or has gone. */
void ck_loan_receive(CkLoan *loan);

/* Says that the result came from passes that ran side by side. */
void ck_loan_report_use(const CkLoan *loan);

void ck_loan_close(CkLoan *loan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkLoan, ck_loan_close)

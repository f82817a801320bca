#include "sched/passes/loan.h"

#include "base/text.h"
#include "sched/link.h"
#include "tree/launcher.h"

bool ck_loan_open(CkLoan *loan, pid_t launcher)
{
    const char *name = ck_getenv(CK_LAUNCH_SOCKET_VARIABLE);
    *loan = (CkLoan){.link = name ? ck_link_connect(name) : -1, .launcher = launcher, .cores = 1};
    ck_loan_want(loan, 2, false);
    ck_loan_receive(loan);
    return loan->cores > 1;
}

void ck_loan_want(CkLoan *loan, unsigned cores, bool host_waits)
{
    if (cores == loan->wanted && host_waits == loan->host_waits)
        return;
    loan->wanted = cores;
    loan->host_waits = host_waits;
    loan->cores = MIN(loan->cores, cores);
    const CkLinkMessage request = {
        .kind = CK_LINK_BORROW,
        .pid = loan->launcher,
        .cores = cores,
        .host_waits = host_waits,
    };
    ck_link_send(loan->link, &request);
}

void ck_loan_receive(CkLoan *loan)
{
    CkLinkMessage answer;
    if (ck_link_receive(loan->link, &answer))
        loan->cores = MIN(answer.cores, loan->wanted);
    else
        ck_loan_close(loan);
}

void ck_loan_report_use(const CkLoan *loan)
{
    ck_link_send(loan->link, &(CkLinkMessage){.kind = CK_LINK_USED});
}

void ck_loan_close(CkLoan *loan)
{
    ck_fd_close(&loan->link);
    loan->cores = 1;
}

/* The connection between `ck build` and each launcher. Both ends are the same program. The socket
 * has no file, and a job lasts only as long as its connection: nothing can be left stale. */
#pragma once

#include "base/error.h"
#include "base/fd.h"

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

/* The process name of a launcher that has called. */
#define CK_LINK_LAUNCHER_NAME "ck-launch"

/* What a launcher prints for CK_LINK_CANCEL. */
#define CK_LINK_CANCELLED_LINE "ck: not started, because the build is stopping"

typedef enum {
    /* From the launcher. */
    CK_LINK_HELLO,   /* its own pid; output, source, chained and has_sccache if it can run again */
    CK_LINK_STARTED, /* pid: the compiler, which leads a group */
    CK_LINK_ENDED,   /* status, peak, cpu_seconds, out_of_memory */
    /* From the scheduler, in answer to HELLO or ENDED. */
    CK_LINK_RUN,
    CK_LINK_RUN_UNWATCHED,
    CK_LINK_FINISH, /* pass on the compiler's output and status */
    CK_LINK_CANCEL, /* status */
    /* On a link of its own, from what runs a compiler's passes. */
    CK_LINK_BORROW, /* pid: the job's launcher; cores that it could use; host_waits */
    CK_LINK_USED,   /* the passes ran side by side to the end */
    /* From the scheduler, whenever it lends more. It closes the link to refuse the first BORROW. */
    CK_LINK_LEND, /* cores */
} CkLinkKind;

typedef struct {
    CkLinkKind kind;
    pid_t pid;
    int status;
    bool chained; /* a compiler cache may answer in place of the compiler */
    bool has_sccache;
    bool out_of_memory;
    bool host_waits; /* the host pass holds its memory, but no core */
    unsigned cores;  /* the job's own among them */
    uint64_t peak;
    double cpu_seconds;
    char output[PATH_MAX];
    char source[PATH_MAX];
} CkLinkMessage;

/* The caller frees `*name`. The socket does not block. */
CkFd ck_link_listen(char **name, GError **error);
/* The next connection from this user, or -1. */
CkFd ck_link_accept(int listener);
/* -1 when nobody listens. */
CkFd ck_link_connect(const char *name);

/* False once the other end has gone. */
bool ck_link_send(int link, const CkLinkMessage *message);
bool ck_link_receive(int link, CkLinkMessage *message);

/* The argument after the last `option` among `arguments`, or NULL. */
const char *ck_sched_argument_after(const char *const *arguments, const char *option);

/* Removes what a killed compiler may have half written. */
void ck_sched_remove_output(const char *path);

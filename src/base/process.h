/* What /proc says about a process. One that has gone has no size, parent or children. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t resident;
    uint64_t anonymous; /* the part that the kernel cannot take back */
} CkFootprint;

pid_t ck_process_parent(pid_t pid); /* or 0 */

/* Each gives an array of pid_t. */
GArray *ck_process_children(pid_t pid);
GArray *ck_process_family(pid_t pid); /* itself and all its descendants */
GArray *ck_process_find_named(const char *name);
/* Those of our session that were started with `entry` ("NAME=value") in their environment. */
GArray *ck_process_find_marked(const char *entry);

/* Adds the memory of its whole family. */
void ck_process_measure(pid_t pid, CkFootprint *footprint);

/* Its command line with blanks between the arguments; empty while it starts or ends. */
char *ck_process_command(pid_t pid);

/* The name of the file that it runs, which for a script is the interpreter; empty if unknown. */
char *ck_process_program(pid_t pid);

bool ck_process_works_in(pid_t pid, const char *dir);

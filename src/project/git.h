/* Asking git. The checkout around a project is read from its files, since starting git would cost
 * more than a whole command in a running container. */
#pragma once

#include "base/proc.h"

typedef struct {
    char *top;        /* the work tree's top; NULL outside git, as are the other folders */
    char *git_dir;    /* this work tree's own */
    char *common_dir; /* the one shared by linked work trees */
    char *branch;     /* also during a rebase or bisection; NULL when detached or outside git */
} CkGit;

/* Never NULL. `dir` is a real path. */
CkGit *ck_git_open(const char *dir);
void ck_git_free(CkGit *git);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkGit, ck_git_free)

/* `git -C dir ARGUMENTS...`, which every use of git starts from. It acts on the repository at `dir`
 * whatever GIT_DIR and the like say, and asks for no password without a terminal. */
CkProc *ck_git_command(const char *dir, ...) G_GNUC_NULL_TERMINATED;
/* Unsets GIT_DIR and the like, for a program that may run git in another checkout. */
void ck_git_forget_repository(CkProc *proc);

/* The commit of the checkout that tracks this file, or anything in this folder. NULL for what only
 * lies in some other project's checkout. */
char *ck_git_commit_of(const char *path);

/* What `git -C dir ARGUMENTS...` prints, less the line break, or NULL when it fails. */
char *ck_git_ask(const char *dir, ...) G_GNUC_NULL_TERMINATED;

/* The strings that a command with -z prints, or NULL when it fails. */
GPtrArray *ck_git_list(CkProc *git, GError **error);

/* A build tree that the caller cannot write to, as the scripts left theirs by building as root. */
#pragma once

/* What is closed, with the cure on further lines; NULL when nothing is. */
char *ck_tree_access_problem(const char *build_dir);

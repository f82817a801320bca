/* Inside a container: tools that an image has installed where only root can reach them, such as
 * /root/miniconda3. Each gives the cause and, on a second line, the cure; or NULL. */
#pragma once

/* When that is why the caller cannot run `program`. */
char *ck_root_only_explain(const char *program);

/* When PATH leads to such a place. */
char *ck_root_only_explain_path(void);

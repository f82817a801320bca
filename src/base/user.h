/* Who is calling. A static program cannot ask the host's name service, so this reads the
 * environment. */
#pragma once

/* Set inside a container, to its name. */
#define CK_INSIDE_VARIABLE "CK_INSIDE_CONTAINER"

/* $USER, else $LOGNAME, else the name in /etc/passwd, else the uid in decimal. */
const char *ck_user_name(void);

/* ck's folder in the user's $XDG_CONFIG_HOME and $XDG_STATE_HOME. The caller frees the path. */
char *ck_user_config_dir(void);
char *ck_user_state_dir(void);

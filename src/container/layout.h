/* Where things are inside a container. Existing containers rely on each of these. */
#pragma once

#define CK_WORKSPACE "/workspace"
#define CK_INSIDE_DIR "/.ck"
#define CK_INSIDE_TOOLS CK_INSIDE_DIR "/bin"
#define CK_INSIDE_RUN CK_INSIDE_DIR "/run"
#define CK_INSIDE_HOME CK_INSIDE_DIR "/home"
#define CK_INSIDE_ENV_FILE CK_INSIDE_DIR "/variables"
#define CK_SOCKET_NAME "socket"

/* In a container's environment: its image's working directory and ENTRYPOINT, as shell text. */
#define CK_ENTRYPOINT_VARIABLE "CK_IMAGE_ENTRYPOINT"
/* A script beside ck that writes its environment to the file which the variable names. */
#define CK_ENVIRONMENT_REPORTER "ck_report_environment"
#define CK_REPORT_VARIABLE "CK_ENVIRONMENT_FILE"

/* Set for each command in a container that ck made, to the name and the id of its image. */
#define CK_IMAGE_VARIABLE "CK_INSIDE_IMAGE"
#define CK_IMAGE_ID_VARIABLE "CK_INSIDE_IMAGE_ID"

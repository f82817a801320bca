/* Files whose presence says what a folder is. */
#pragma once

/* At the top of a project. */
#define CK_ROOT_MARKER ".ck-project-root"

/* In the folder of a recorded profile, which must outlive the build tree around it. */
#define CK_PROFILE_RECORD "ck-run.json"

#include "cmd/tune/tune.h"

#include "cmd/table.h"
#include "cmd/tune/files.h"

static const CkCommand *const subcommands[] = {
    &ck_tune_config, &ck_tune_image,  &ck_tune_split, &ck_tune_run,
    &ck_tune_status, &ck_tune_cancel, &ck_tune_merge, NULL,
};

const CkCommand ck_cmd_tune = {
    .name = "tune",
    .summary = "Tune Tensile on local GPUs or Slurm",
    .details = "Examples:\n"
               "  ck tune image --base rocm/dev-ubuntu-24.04 --source Tensile --client client\n"
               "  ck tune run sgemm.yaml runs/sgemm --slurm --partition mi300\n"
               "  ck tune status runs/sgemm",
    .subcommands = subcommands,
};

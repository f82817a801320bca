/* The checks, each of which adds findings. */
#pragma once

#include "container/spec.h"
#include "doctor/findings.h"
#include "tree/tree.h"

/* Engine, image and container. Sets `uses_container`, `must_build` and `container`. */
void ck_doctor_check_containers(CkDoctor *doctor, CkSpec *spec, const CkTree *tree);
/* Inside a container: whether commands get the variables of its ENTRYPOINT. */
void ck_doctor_check_entrypoint(const CkDoctor *doctor);
/* Driver, devices and visibility. */
void ck_doctor_check_gpus(const CkDoctor *doctor);
/* Toolchain, memory, disk and build tree. `tree` may be NULL. */
void ck_doctor_check_building(const CkDoctor *doctor, const CkTree *tree);
/* What the doctor finds in the running `container`. Sets `inside`, so it comes last. */
void ck_doctor_check_inside(CkDoctor *doctor, CkSpec *spec);

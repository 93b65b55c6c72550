#pragma once

#include "boot/run.h"

/* Warns if the files of the planned run are unlikely to fit on the boot volume. */
void space_check(const struct run *run);

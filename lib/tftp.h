/* What a TFTP server's error means (RFC 1350). */
#pragma once

#include "lib/base.h"

/* Whether the file is withheld, and not simply missing. */
bool tftp_error_denies_access(unsigned code, const char *message);

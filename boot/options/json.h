/* The options in force, defaults included, as a report records them. */
#pragma once

#include "boot/options/options.h"
#include "report/report.h"

/* `options` must outlive the report. */
struct json_part options_as_json(const struct options *options);

/* The code that the groups have loaded. It writes nothing if there is none. */
struct json_part code_as_json(const struct options *options);

/* The files of a report. docs/reports.md describes their formats. */
#pragma once

#include "report/report.h"
#include "report/sink.h"

typedef void report_writer(struct sink *sink, const struct report *report);

report_writer json_write;
report_writer ktap_write;
report_writer html_write;

/* For the console. The folded results of a CPU that are `ok` are one test. */
report_writer ktap_write_folded;

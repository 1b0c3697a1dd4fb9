/* What the tests of the three kinds of report share. */
#pragma once

#include "support/support.h"

/* Times are seconds from the recording's start. */
#define START "(SELECT min(ts - dur) FROM metric)"
#define READINGS(metric)                                                                                     \
  "SELECT (ts - dur - " START                                                                                \
  ") / 1e9, dur / 1e9, pid, tid, value FROM metric LEFT JOIN process USING (upid)"                           \
  " LEFT JOIN thread USING (utid) WHERE metric.name = '" metric "' ORDER BY 3, 4, 1"
#define PROCESSES "SELECT pid, name, cmdline FROM process ORDER BY pid, upid"
#define LOADS "SELECT cpu, round(value, 1) FROM counter WHERE name = 'cpu_load_pct' ORDER BY ts, cpu"
#define WARNINGS "SELECT kind FROM warning ORDER BY 1"

/* Opens the text, which has to be of that format. */
EmRecording *open_report(const char *format, const char *text);
/* Compares the rows of `report --table --csv`, without its header. */
void assert_table(const char *text, const char *table, const char *expected);
/* Damages the text at random many times. Whatever opens has to be sound. */
void assert_survives_damage(const char *text);
/* The text with a prefix on each line, and with a blank line after each, has to give the same metrics. */
void assert_survives_logging(const char *format, const char *text);

typedef struct {
  char *out;
  int pid;
  double vsz_kb;
} Watched;

/* Runs a shell command while a stopped process, `$pid`, exists. Its size is from /proc. */
Watched watch(const char *command);

void add_pidstat_tests(void);
void add_qnx_tests(void);
void add_top_tests(void);

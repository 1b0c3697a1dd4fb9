/* A task's run on a device. Its jobs are the tools, and one that stands for the target: the launched command,
 * or a watch on the chosen processes. They run side by side. */
#pragma once

#include "tasks/devices/survey.h"

#define EM_DEVICE_JOBS (EM_DEVICE_TOOLS + 1)

typedef struct {
  const EmDeviceTool *tool; /* NULL for the target's. */
  char *script, *caveats;
  gint32 pid;
  int status;
  gboolean has_ended, has_file;
  guint signals; /* How many it has been sent. */
  char *log;     /* What it printed, once that is fetched. */
  char *result;  /* Its file on this machine, or NULL. */
} EmDeviceJob;

typedef struct {
  const EmTaskSettings *asked;
  EmTaskSettings *settings; /* With pids for a name, times that the tools take, and only possible parts. */
  const EmNode *node;
  EmProgress *progress;
  EmDeviceLink *link;
  EmSurvey *survey;
  GPtrArray *processes; /* EmRunningProcess, from before the start. */
  GString *missing_pids;
  char *stem;   /* The start of the path of each of its files on the device. */
  char *folder; /* On this machine, for what is fetched. */
  EmDeviceJob jobs[EM_DEVICE_JOBS];
  guint job_count;
  const EmDeviceJob *cause; /* The job whose end has ended the run, or NULL. */
  const char *end_reason;
  GError *failure;       /* From the start of the jobs on. */
  gboolean keeps_folder; /* A result could not be read, and a message names its file. */
} EmDeviceRun;

/* The path of one of its files on the device, quoted for the shell; to be freed. */
char *em_device_file(const EmDeviceRun *run, const char *suffix);

/* Starts the jobs and returns when all have ended, with their results and logs fetched. */
gboolean em_device_work(EmDeviceRun *run, GError **error);
/* Has the device delete the run's files. */
void em_device_clear_up(EmDeviceRun *run);

/* Makes the results one recording. If no tool has worked, that becomes the run's failure, and then there may
 * be no recording and no `error`. */
gboolean em_device_assemble(EmDeviceRun *run, const char *file, GError **error);

/* Asking a device what it is, which tools it has and what runs on it. */
#pragma once

#include "tasks/devices/link.h"
#include "tasks/devices/system.h"

typedef struct {
  const EmDeviceSystem *system;
  EmProbe *probe;
  char *folder;          /* Where the tools may write. */
  gint64 free_memory_kb; /* Or EM_UNKNOWN. */
} EmSurvey;

EmSurvey *em_survey_take(EmDeviceLink *link, GError **error);
void em_survey_free(EmSurvey *survey);
/* EmRunningProcess. */
GPtrArray *em_survey_processes(EmDeviceLink *link, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSurvey, em_survey_free)

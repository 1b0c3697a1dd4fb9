/* Each node's progress on standard error, while that is a terminal. */
#pragma once

#include "tasks/task.h"

typedef struct EmTaskMeter EmTaskMeter;

/* NULL if there is no terminal. `task` must outlive it. */
EmTaskMeter *em_task_meter_start(const EmTask *task);
void em_task_meter_stop(EmTaskMeter *meter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTaskMeter, em_task_meter_stop)

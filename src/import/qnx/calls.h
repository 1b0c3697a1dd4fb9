/* What happens on a CPU between changes of state: kernel calls, messages, interrupts and user events. */
#pragma once

#include "import/qnx/threads.h"

void em_qnx_calls_follow(EmQnxThreads *threads, const EmQnxEvent *event);

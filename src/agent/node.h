/* The machine that the agent runs on: its description and its clocks. */
#pragma once

#include <stdint.h>
#include <time.h>

#define EM_NANOSECONDS INT64_C(1000000000)

int64_t em_node_time(clockid_t clock);
void em_node_send_hello(void);
void em_node_send_clocks(void);

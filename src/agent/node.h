/* The machine that the agent runs on: its description and its clocks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define EM_NANOSECONDS INT64_C(1000000000)

int64_t em_node_time(clockid_t clock);
/* The unit of times in /proc, in nanoseconds. */
int64_t em_node_tick(void);
bool em_node_accounts_delays(void);
bool em_node_accounts_io(void);
void em_node_send_hello(void);
void em_node_send_clocks(void);

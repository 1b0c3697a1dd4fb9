/* Sends perf records: the kernel's, and made-up ones for what was there before it began to report. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* `bytes` are whole records. Mappings among them get their build ids, in place. */
void em_records_send(uint8_t *bytes, size_t size);

/* `time` is from before the events were opened, so that whatever they have reported since then prevails. With
 * `tells_wait`, a thread that is not running gets a record of having left its CPU. */
void em_records_describe_thread(pid_t pid, pid_t tid, int64_t time, bool tells_wait);
void em_records_describe_mappings(pid_t pid, int64_t time);

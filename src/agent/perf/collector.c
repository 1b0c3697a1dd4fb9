/* Collects stack samples, off-CPU stacks and scheduling, through perf_event_open(2). */
#include "agent/collector.h"

#include "agent/node.h"
#include "agent/perf/attach.h"
#include "agent/perf/mapped-files.h"
#include "agent/perf/pump.h"
#include "agent/perf/records.h"
#include "agent/perf/ring.h"
#include "agent/perf/transfer.h"
#include "agent/stream.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_RING (2 << 20)
#define DEFAULT_DWARF_RING (8 << 20)
/* By default the rings of a large machine are smaller, down to a floor. */
#define ALL_RINGS (128 << 20)
#define SMALLEST_RING (256 << 10)
/* A record is stamped a moment before it is in its ring. Ahead of a sweep less is allowed for that, so that
 * the births that the sweep finds are mostly known by then. */
#define SLACK (EM_NANOSECONDS / 20)
#define SLACK_AT_SWEEP (EM_NANOSECONDS / 500)

static EmPlan plan;
static bool is_running;
static uint32_t *frequencies; /* The last that were sent, by ring. */

static void probe(void) {
  em_plan_make(&plan, &(EmAgentOptions){.mode = EM_MODE_PROBE, .parts = EM_PERF_PARTS, .frequency = 1});
}

static int64_t send_records(void) {
  size_t size;
  int64_t time;
  uint8_t *records = em_pump_take(&size, &time);
  em_records_send(records, size);
  return time;
}

static void send_round(int64_t time, bool is_last) {
  em_frame_begin(EM_PERF_ROUND);
  em_frame_number(time > 0 ? time : 0);
  em_frame_number(is_last);
  em_frame_end();
}

/* The tracepoint tells only of changes, and of none where the hardware chooses the frequency. */
static void send_frequencies(void) {
  for (size_t ring = 0; frequencies && ring < em_pump_count_rings(); ring++) {
    char path[80];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq", em_pump_cpu(ring));
    const char *text = em_procfs_read(0, 0, path, NULL);
    const uint32_t frequency = text ? strtoul(text, NULL, 10) : 0;
    if (!frequency || frequency == frequencies[ring])
      continue;
    em_frame_begin(EM_PERF_FREQUENCY);
    em_frame_number(em_node_time(CLOCK_MONOTONIC));
    em_frame_number(em_pump_cpu(ring));
    em_frame_number(frequencies[ring] = frequency);
    em_frame_end();
  }
}

static size_t open_rings(const EmAgentOptions *options) {
  size_t wanted = options->wants_dwarf ? DEFAULT_DWARF_RING : DEFAULT_RING;
  while (wanted > SMALLEST_RING && (uint64_t)wanted * sysconf(_SC_NPROCESSORS_ONLN) > ALL_RINGS)
    wanted /= 2;
  const size_t size = em_pump_open(options->buffer_size ? options->buffer_size : wanted, &plan);
  char detail[24];
  if (!size) {
    em_plan_judge(plan.parts, EM_PART_UNAVAILABLE,
                  errno == EMFILE ? EM_PERF_NO_DESCRIPTORS : EM_PERF_NO_MEMORY, strerror(errno));
  } else if (size <= options->buffer_size / 2) {
    snprintf(detail, sizeof detail, "%zu KiB", size >> 10);
    em_plan_judge(plan.parts, EM_PART_LIMITED, EM_PERF_SMALL_BUFFER, detail);
  }
  return size;
}

static int start(const EmAgentOptions *options, const EmTargets *targets, pid_t launched) {
  em_plan_make(&plan, options);
  const size_t size = plan.count ? open_rings(options) : 0;
  if (!(is_running = size != 0))
    return -1;
  em_frame_begin(EM_PERF_SETUP);
  em_frame_number(size);
  em_frame_number(plan.frequency);
  em_frame_number(sizeof(long));
  em_frame_end();
  em_plan_send(&plan);
  if (plan.parts >> EM_PART_SCHED & 1)
    frequencies = calloc(em_pump_count_rings(), sizeof *frequencies);
  send_frequencies();
  em_transfer_start();
  const int ready = em_pump_start();
  em_attach_start(&plan, targets, launched);
  return ready;
}

static void serve(void) {
  send_round(send_records() - SLACK, false);
}

static void prepare(void) {
  if (!is_running)
    return;
  em_pump_drain();
  send_round(send_records() - SLACK_AT_SWEEP, false);
}

static void report_new_cpus(void) {
  int *cpus;
  const size_t count = em_perf_list_cpus(&cpus), rings = em_pump_count_rings();
  for (size_t i = 0, ring = 0; i < count; i++) {
    while (ring < rings && em_pump_cpu(ring) < cpus[i])
      ring++;
    if (ring == rings || em_pump_cpu(ring) != cpus[i])
      em_plan_judge(plan.parts, EM_PART_LIMITED, EM_PERF_NEW_CPU, "");
  }
  free(cpus);
}

static void follow(const EmTargets *targets) {
  if (!is_running)
    return;
  report_new_cpus();
  em_attach_follow(targets);
  em_mapped_files_find_jit_maps();
  send_frequencies();
}

static void finish(void) {
  if (!is_running)
    return;
  const int64_t end = em_node_time(CLOCK_MONOTONIC);
  em_attach_finish();
  send_records();
  em_pump_stop();
  send_records();
  em_pump_drain();
  send_records();
  send_round(end, true);
}

static void linger(void) {
  if (is_running)
    em_transfer_linger();
}

const EmCollector em_perf_collector = {EM_PERF_PARTS, probe, start, serve, follow, finish, prepare, linger};

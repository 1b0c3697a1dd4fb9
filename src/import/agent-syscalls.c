/* Decodes the agent's reports of system calls into one track for each thread.
 *
 * A report follows the sweep that may already have retired its threads, and tells of some that no sweep saw.
 * So a thread is matched with the last one of its tid in the catalog, and added only if there is none. One
 * that has ended is retired only after the next sweep, which may bring its exit. */
#include "agent/protocol-syscalls.h"
#include "base/error.h"
#include "import/agent-decoder.h"
#include "import/syscall-names.h"
#include "ingest/threads.h"
#include "store/syscalls.h"

typedef struct {
  EmAgentDecoder base;
  EmIngest *ingest;
  gint64 from, to;                      /* The interval of the present report; 0 before the first. */
  EmUtid utid;                          /* Whom counts are about. */
  EmIdMap reported;                     /* A utid by tid. */
  EmIdMap tracks;                       /* By utid. */
  EmIdMap names;                        /* By ABI and number. */
  EmIdMap last_threads, last_processes; /* The catalog's, by tid and by pid, */
  guint32 threads_seen, processes_seen; /* as far as these. */
  GArray *ended;                        /* EmUtid, to be retired. */
} Decoder;

static const EmObstacle obstacles[EM_N_SYSCALL_OBSTACLES] = {
    [EM_SYSCALLS_BY_TRACEPOINTS] =
        {"syscalls_by_tracepoints",
         N_("System calls are counted with tracepoints, which add about 2 µs to each call")},
    [EM_SYSCALLS_BY_PTRACE] =
        {EM_SYSCALLS_SLOWED,
         N_("Tracepoints cannot be used, so system calls are counted with ptrace, which adds tens of µs to each call; run the task as root, with tracefs mounted, to avoid that")},
    [EM_SYSCALLS_NO_TRACEFS] =
        {"syscalls_no_tracefs",
         N_("System calls cannot be counted with tracepoints, because tracefs is not mounted; run “mount -t tracefs none /sys/kernel/tracing” as root, or choose ptrace")},
    [EM_SYSCALLS_NO_TRACEPOINTS] =
        {"syscalls_no_tracepoints",
         N_("The kernel has no usable tracepoints for system calls; choose ptrace, or use a kernel with CONFIG_FTRACE_SYSCALLS and CONFIG_PERF_EVENTS")},
    [EM_SYSCALLS_TRACEPOINTS_DENIED] =
        {"syscalls_tracepoints_denied",
         N_("This user may not count these system calls with tracepoints; run the task as root, or choose ptrace")},
    [EM_SYSCALLS_NEED_TARGET] =
        {"syscalls_need_target",
         N_("The system calls of the whole system can be counted only with tracepoints; run the task as root with tracefs mounted, or choose a process or an application")},
    [EM_SYSCALLS_NO_PTRACE] =
        {"syscalls_no_ptrace",
         N_("System calls cannot be counted, because ptrace is blocked or missing, as in some containers and emulators; allow it with the SYS_PTRACE capability, or run the task outside")},
    [EM_SYSCALLS_YAMA] =
        {"syscalls_yama",
         N_("Yama limits whose system calls can be counted with ptrace; run the task as root, or set kernel.yama.ptrace_scope to 0")},
    [EM_SYSCALLS_PTRACE_DENIED] =
        {"syscalls_ptrace_denied",
         N_("The system calls of a process are missing, because it belongs to another user or forbids tracing; run the task as root")},
    [EM_SYSCALLS_ALREADY_TRACED] =
        {"syscalls_already_traced",
         N_("The system calls of a process are missing, because a debugger or another tracer is attached to it; detach that, or use tracepoints as root")},
    [EM_SYSCALLS_NO_RESOURCES] =
        {"syscalls_no_resources",
         N_("System calls are missing for lack of descriptors, processes or locked memory; raise the limits that “ulimit -a” shows, or choose ptrace")},
    [EM_SYSCALLS_COUNTER_ENDED] =
        {"syscalls_counter_ended",
         N_("The agent’s process that counts system calls was ended early, so later calls are missing; run the task again")},
};

const EmObstacle *em_agent_syscalls_obstacle(guint64 number) {
  return number < EM_N_SYSCALL_OBSTACLES && obstacles[number].kind ? &obstacles[number] : NULL;
}

static gboolean read_method(Decoder *decoder, EmCursor *payload) {
  const guint64 method = em_cursor_varint(payload);
  if (method != EM_SYSCALLS_TRACEPOINTS && method != EM_SYSCALLS_PTRACE)
    return FALSE;
  em_catalog_set(decoder->ingest->catalog, EM_KEY_SYSCALL_METHOD,
                 em_span(method == EM_SYSCALLS_PTRACE ? "ptrace" : "tracepoints"));
  return TRUE;
}

static void note_loss(Decoder *decoder, guint64 events) {
  em_warn_as(
      &decoder->ingest->warnings, EM_SYSCALLS_LOST,
      N_("Some system calls were not seen, so the counts are lower bounds; if there were many, raise the buffer size or choose ptrace"),
      (gint64)MIN(events, G_MAXINT64), (EmSpan){0});
}

static void index_catalog(Decoder *decoder) {
  const EmCatalog *catalog = decoder->ingest->catalog;
  while (decoder->threads_seen + 1 < em_catalog_count(catalog, EM_THREADS)) {
    const EmUtid utid = ++decoder->threads_seen;
    em_id_map_set(&decoder->last_threads, em_catalog_thread(catalog, utid)->tid, utid);
  }
  while (decoder->processes_seen + 1 < em_catalog_count(catalog, EM_PROCESSES)) {
    const EmUpid upid = ++decoder->processes_seen;
    em_id_map_set(&decoder->last_processes, em_catalog_process(catalog, upid)->pid, upid);
  }
}

static void retire_ended(Decoder *decoder) {
  index_catalog(decoder);
  for (guint i = 0; i < decoder->ended->len; i++) {
    const EmUtid utid = g_array_index(decoder->ended, EmUtid, i);
    const gint64 tid = em_catalog_thread(decoder->ingest->catalog, utid)->tid;
    if (em_id_map_get(&decoder->last_threads, tid) == utid)
      em_threads_retire(decoder->ingest->threads, tid);
  }
  g_array_set_size(decoder->ended, 0);
}

/* An interval ends at the sweep before its report, so that it lines up with the metrics'. A report that no
 * new sweep came before adds to the last interval. */
static gboolean read_report(Decoder *decoder, EmCursor *payload) {
  EmIngest *ingest = decoder->ingest;
  const guint64 ts = em_cursor_varint(payload), lost = em_cursor_varint(payload);
  decoder->utid = 0;
  if (payload->failed || ts == 0 || ts >= EM_TIME_MAX)
    return FALSE;
  const gint64 end = ingest->first_ts <= ingest->last_ts ? MIN((gint64)ts, ingest->last_ts) : (gint64)ts;
  if (end > decoder->to) {
    decoder->from = decoder->to ? decoder->to : end;
    decoder->to = end;
    retire_ended(decoder);
  }
  if (ingest->first_ts <= decoder->to)
    decoder->from = MAX(decoder->from, ingest->first_ts);
  if (lost)
    note_loss(decoder, lost);
  return TRUE;
}

/* The tracker of lives hands it to the sweeps and the perf events, which may tell of it later. */
static EmUtid add_ended_thread(Decoder *decoder, gint64 tid, gint64 pid) {
  const EmUpid upid = em_id_map_get(&decoder->last_processes, pid);
  /* Given the pid of a process that it has retired, the tracker would start another. */
  const EmUtid utid = em_threads_get(decoder->ingest->threads, tid, upid ? EM_UNKNOWN : pid);
  if (upid)
    em_catalog_thread(decoder->ingest->catalog, utid)->upid = upid;
  g_array_append_val(decoder->ended, utid);
  return utid;
}

/* The tracker's life of its tid is another one, so it stays unknown there. */
static EmUtid add_ended_namesake(Decoder *decoder, gint64 tid, gint64 pid) {
  EmCatalog *catalog = decoder->ingest->catalog;
  EmUpid upid = tid == pid ? 0 : em_id_map_get(&decoder->last_processes, pid);
  if (!upid) {
    upid = em_catalog_add(catalog, EM_PROCESSES);
    em_catalog_process(catalog, upid)->pid = pid;
  }
  const EmUtid utid = em_catalog_add(catalog, EM_THREADS);
  *em_catalog_thread(catalog, utid) = (EmThread){.tid = tid, .upid = upid};
  return utid;
}

static EmUtid find_life(Decoder *decoder, gint64 tid, gint64 pid, gboolean has_ended) {
  const EmCatalog *catalog = decoder->ingest->catalog;
  index_catalog(decoder);
  const EmUtid last = em_id_map_get(&decoder->last_threads, tid);
  const gboolean is_taken = last && last == em_id_map_get(&decoder->reported, tid);
  if (last && !is_taken && em_catalog_process(catalog, em_catalog_thread(catalog, last)->upid)->pid == pid)
    return last;
  if (is_taken)
    em_threads_retire(decoder->ingest->threads, tid);
  if (has_ended)
    return last ? add_ended_namesake(decoder, tid, pid) : add_ended_thread(decoder, tid, pid);
  return em_threads_get(decoder->ingest->threads, tid, pid);
}

static gboolean read_thread(Decoder *decoder, EmCursor *payload) {
  const EmCatalog *catalog = decoder->ingest->catalog;
  const guint64 tid = em_cursor_varint(payload), pid = em_cursor_varint(payload);
  const guint64 parent = em_cursor_varint(payload), flags = em_cursor_varint(payload);
  const EmSpan name = em_cursor_string(payload);
  decoder->utid = 0;
  if (payload->failed || !decoder->to || !tid || !pid || MAX(MAX(tid, pid), parent) > EM_AGENT_PID_MAX)
    return FALSE;
  if (flags & EM_SYSCALL_THREAD_IS_NEW || !em_id_map_get(&decoder->reported, tid))
    em_id_map_set(&decoder->reported, tid,
                  find_life(decoder, (gint64)tid, (gint64)pid, (flags & EM_SYSCALL_THREAD_HAS_ENDED) != 0));
  decoder->utid = em_id_map_get(&decoder->reported, tid);
  em_threads_set_name(decoder->ingest->threads, decoder->utid, name);
  const EmUpid upid = em_catalog_thread(catalog, decoder->utid)->upid;
  const EmUpid parent_upid = em_catalog_thread(catalog, em_id_map_get(&decoder->reported, parent))->upid;
  if (!em_catalog_process(catalog, upid)->parent && parent_upid < upid)
    em_catalog_process(catalog, upid)->parent = parent_upid;
  return TRUE;
}

static EmStringId name_call(Decoder *decoder, EmSyscallAbi abi, guint32 number) {
  const guint64 key = em_pair(abi, number);
  if (!em_id_map_get(&decoder->names, key)) {
    g_autofree char *name = em_syscall_name(abi, number);
    em_id_map_set(&decoder->names, key, em_ingest_text(decoder->ingest, em_span(name)));
  }
  return em_id_map_get(&decoder->names, key);
}

static gboolean read_count(Decoder *decoder, EmCursor *payload) {
  EmIngest *ingest = decoder->ingest;
  const guint64 abi = em_cursor_varint(payload), number = em_cursor_varint(payload);
  const guint64 calls = em_cursor_varint(payload), errors = em_cursor_varint(payload);
  const guint64 nanoseconds = em_cursor_varint(payload);
  if (payload->failed || !decoder->utid || number > G_MAXUINT32 || errors > calls ||
      MAX(calls, nanoseconds) >= EM_TIME_MAX) {
    note_loss(decoder, 1);
    return FALSE;
  }
  if (!em_id_map_get(&decoder->tracks, decoder->utid))
    em_id_map_set(
        &decoder->tracks, decoder->utid,
        em_writer_add_track(ingest->writer,
                            &(EmTrack){.kind = EM_TRACK_SYSCALL, .cpu = EM_NO_CPU, .utid = decoder->utid}));
  const EmSyscallRow row = {decoder->from,
                            decoder->to - decoder->from,
                            name_call(decoder, abi < EM_N_ABIS ? abi : EM_ABI_UNKNOWN, number),
                            (gint64)calls,
                            (gint64)errors,
                            (gint64)nanoseconds};
  em_writer_append(ingest->writer, em_id_map_get(&decoder->tracks, decoder->utid), &row, sizeof row);
  em_ingest_note_time(ingest, decoder->to);
  return TRUE;
}

static gboolean read_frame(EmAgentDecoder *base, guint32 type, EmCursor *payload) {
  Decoder *decoder = (Decoder *)base;
  switch (type) {
  case EM_AGENT_SYSCALL_METHOD:
    return read_method(decoder, payload);
  case EM_AGENT_SYSCALL_REPORT:
    return read_report(decoder, payload);
  case EM_AGENT_SYSCALL_THREAD:
    return read_thread(decoder, payload);
  case EM_AGENT_SYSCALL_COUNT:
    return read_count(decoder, payload);
  default:
    return TRUE;
  }
}

/* Nothing is held back. */
static gboolean flush(EmAgentDecoder *base, gboolean is_last, GError **error) {
  return TRUE;
}

static void free_decoder(EmAgentDecoder *base) {
  Decoder *decoder = (Decoder *)base;
  em_id_map_clear(&decoder->reported);
  em_id_map_clear(&decoder->tracks);
  em_id_map_clear(&decoder->names);
  em_id_map_clear(&decoder->last_threads);
  em_id_map_clear(&decoder->last_processes);
  g_array_unref(decoder->ended);
  g_free(decoder);
}

EmAgentDecoder *em_agent_syscalls_new(EmIngest *ingest, const EmAgentStreamSetup *setup) {
  Decoder *decoder = g_new(Decoder, 1);
  *decoder = (Decoder){.base = {read_frame, flush, free_decoder},
                       .ingest = ingest,
                       .ended = g_array_new(FALSE, FALSE, sizeof(EmUtid))};
  return &decoder->base;
}

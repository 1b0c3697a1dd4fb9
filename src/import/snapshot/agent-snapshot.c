#include "import/snapshot/agent-snapshot.h"

#include "agent/protocol-snapshot.h"
#include "base/error.h"
#include "base/text.h"
#include "ingest/snapshot.h"
#include "ingest/threads.h"

#define ALL_STACKS_MAX (G_GUINT64_CONSTANT(2) << 30)

typedef struct {
  EmLook look;
  gint64 mapper;
  EmUserSight sight;
  GArray *frames; /* EmLocationId: the kernel's, and later the rest. */
  gboolean has_state;
  EmThreadState state;
  GByteArray *stack;
} Thread;

struct EmAgentSnapshot {
  EmIngest *ingest;
  EmPerfRecords *records;
  gint64 pid;
  EmUpid last_process;
  GArray *chain; /* EmLocationId */
  GQueue threads;
  guint64 kept_bytes;
  EmCode codes[EM_UNWIND_DEPTH_MAX];
};

EmAgentSnapshot *em_agent_snapshot_new(EmPerfRecords *records) {
  EmAgentSnapshot *snapshot = g_new0(EmAgentSnapshot, 1);
  snapshot->ingest = records->ingest;
  snapshot->records = records;
  snapshot->chain = g_array_new(FALSE, FALSE, sizeof(EmLocationId));
  return snapshot;
}

static void free_thread(gpointer data) {
  Thread *thread = data;
  g_array_unref(thread->frames);
  g_byte_array_unref(thread->stack);
  g_free(thread);
}

void em_agent_snapshot_free(EmAgentSnapshot *snapshot) {
  g_queue_clear_full(&snapshot->threads, free_thread);
  g_array_unref(snapshot->chain);
  g_free(snapshot);
}

static void add_frame(GArray *frames, EmLocationId location) {
  g_array_append_val(frames, location);
}

static gboolean read_process(EmAgentSnapshot *snapshot, EmCursor *payload) {
  EmIngest *ingest = snapshot->ingest;
  const guint64 pid = em_cursor_varint(payload);
  const EmSpan name = em_cursor_string(payload), cmdline = em_span_trim(em_cursor_string(payload));
  if (payload->failed || !pid || pid > EM_AGENT_PID_MAX)
    return FALSE;
  const EmUpid newest = em_catalog_count(ingest->catalog, EM_PROCESSES) - 1;
  const EmUpid upid = em_threads_get_process(ingest->threads, (gint64)pid);
  if (upid <= newest) /* A chain that came back to itself would never end. */
    return FALSE;
  EmProcess *process = em_catalog_process(ingest->catalog, upid);
  process->name = em_ingest_text(ingest, name);
  process->cmdline = em_span_is_empty(cmdline) ? 0 : em_ingest_text(ingest, cmdline);
  /* A command may be a script, and cut within a character. In a stack it is one line, as in a report. */
  g_autofree char *text = em_text_printable(
      process->cmdline || process->name
          ? em_catalog_text(ingest->catalog, process->cmdline ? process->cmdline : process->name)
          : "");
  add_frame(snapshot->chain, em_snapshot_context(ingest, EM_CONTEXT_PROCESS,
                                                 em_ingest_text(ingest, em_span_trim(em_span(text)))));
  if (snapshot->last_process)
    em_catalog_process(ingest->catalog, snapshot->last_process)->parent = upid;
  else
    snapshot->pid = (gint64)pid;
  snapshot->last_process = upid;
  return TRUE;
}

/* "[<0>] nfs_wait_bit_killable+0x1e/0x90 [nfs]", or a bare name. */
static void add_kernel_frames(EmAgentSnapshot *snapshot, EmSpan text, GArray *frames) {
  EmIngest *ingest = snapshot->ingest;
  const EmModuleId kernel = em_perf_maps_find(snapshot->records->maps, 0, TRUE, 0, &(guint64){0});
  while (!em_span_is_empty(text)) {
    EmSpan line = em_span_take_until(&text, '\n');
    guint64 address = 0;
    if (em_span_take(&line, "[<") && em_span_take_hex(&line, &address))
      em_span_take(&line, ">]");
    EmSpan place = em_span_take_word(&line);
    const EmSpan name = em_span_take_until(&place, '+'), module = em_span_trim(line);
    if (em_span_is_empty(name) || em_span_has_prefix(name, "0xffffffff"))
      continue;
    const EmFrameRow frame = {.symbol = em_ingest_text(ingest, name),
                              .library = em_span_is_empty(module)
                                             ? em_catalog_module(ingest->catalog, kernel)->path
                                             : em_ingest_text(ingest, module),
                              .address = address ? (gint64)address : EM_UNKNOWN,
                              .flags = EM_FRAME_KERNEL};
    add_frame(frames, em_samples_name(ingest->samples, &frame));
  }
}

static gint64 take_id(EmCursor *payload) {
  const guint64 id = em_cursor_varint(payload);
  payload->failed |= id > EM_AGENT_PID_MAX;
  return (gint64)id;
}

static gboolean read_thread(EmAgentSnapshot *snapshot, EmCursor *payload) {
  EmIngest *ingest = snapshot->ingest;
  Thread thread = {.look.ts = (gint64)em_cursor_varint(payload)};
  const gint64 tid = take_id(payload);
  thread.mapper = take_id(payload);
  thread.look.inner_pid = take_id(payload);
  thread.look.inner_tid = take_id(payload);
  thread.look.state = (char)em_cursor_varint(payload);
  const guint64 kernel_sight = em_cursor_varint(payload), user_sight = em_cursor_varint(payload);
  const EmSpan name = em_cursor_string(payload), cgroup = em_cursor_string(payload),
               kernel_stack = em_cursor_string(payload);
  const gboolean is_32_bit = em_cursor_varint(payload) != 0;
  const guint64 mask = em_cursor_varint(payload);
  if (payload->failed || !snapshot->pid || !tid || !em_time_is_valid(thread.look.ts) ||
      !g_ascii_isalpha(thread.look.state) || user_sight >= EM_N_USER_SIGHTS)
    return FALSE;
  thread.sight = (EmUserSight)user_sight;
  thread.look.utid = em_threads_get(ingest->threads, tid, snapshot->pid);
  em_threads_set_name(ingest->threads, thread.look.utid, name);
  thread.look.cgroup = em_span_is_empty(cgroup) ? 0 : em_ingest_text(ingest, cgroup);
  if (kernel_sight != EM_KERNEL_SEEN)
    thread.look.gaps =
        1U << (kernel_sight == EM_KERNEL_DENIED ? EM_GAP_KERNEL_DENIED : EM_GAP_KERNEL_UNSUPPORTED);
  thread.has_state =
      mask && em_thread_state_init(&thread.state, em_catalog_get(ingest->catalog, EM_KEY_ARCHITECTURE),
                                   is_32_bit, mask, *payload);
  if (mask && !thread.has_state)
    thread.look.gaps |= 1U << EM_GAP_PROCESSOR;
  thread.frames = g_array_new(FALSE, FALSE, sizeof(EmLocationId));
  thread.stack = g_byte_array_new();
  add_kernel_frames(snapshot, kernel_stack, thread.frames);
  g_queue_push_tail(&snapshot->threads, g_memdup2(&thread, sizeof thread));
  return TRUE;
}

static gboolean read_stack(EmAgentSnapshot *snapshot, const EmCursor *payload) {
  const Thread *thread = g_queue_peek_tail(&snapshot->threads);
  const gsize size = em_cursor_left(payload);
  if (!thread || thread->stack->len + size > EM_SNAPSHOT_STACK_MAX || snapshot->kept_bytes > ALL_STACKS_MAX)
    return FALSE;
  snapshot->kept_bytes += size;
  g_byte_array_append(thread->stack, payload->at, size);
  return TRUE;
}

gboolean em_agent_snapshot_read(EmAgentSnapshot *snapshot, guint32 type, EmCursor *payload) {
  switch (type) {
  case EM_SNAPSHOT_PROCESS:
    return read_process(snapshot, payload);
  case EM_SNAPSHOT_THREAD:
    return read_thread(snapshot, payload);
  case EM_SNAPSHOT_STACK:
    return read_stack(snapshot, payload);
  case EM_SNAPSHOT_CUT:
    if (em_cursor_varint(payload))
      em_warn_as(&snapshot->ingest->warnings, "snapshot_stopped",
                 N_("The snapshot was stopped, so threads may be missing"), 0, (EmSpan){0});
    else
      em_warn_as(&snapshot->ingest->warnings, "process_exited",
                 N_("The process exited before the snapshot was done, so threads may be missing"), 0,
                 (EmSpan){0});
    return TRUE;
  default:
    return TRUE;
  }
}

static gboolean find_code(gpointer data, guint64 address, EmCode *code) {
  EmAgentSnapshot *snapshot = data;
  const Thread *thread = g_queue_peek_head(&snapshot->threads);
  code->module = em_perf_maps_find(snapshot->records->maps, thread->mapper, FALSE, address, &code->offset);
  if (code->module)
    em_perf_tables_describe(snapshot->records->tables, code);
  return code->module != 0;
}

/* For a user stack that is missing or cut short. */
static EmStackGap explain(EmUserSight sight, EmStackEnd end) {
  static const EmStackGap of_sight[] = {[EM_USER_DENIED] = EM_GAP_USER_DENIED,
                                        [EM_USER_EXITED] = EM_GAP_EXITED,
                                        [EM_USER_MEMORY_LOCKED] = EM_GAP_MEMORY_LOCKED,
                                        [EM_USER_UNINTERRUPTIBLE] = EM_GAP_UNINTERRUPTIBLE,
                                        [EM_USER_SPARED] = EM_GAP_SPARED,
                                        [EM_USER_TRACED] = EM_GAP_TRACED,
                                        [EM_USER_LATE] = EM_GAP_LATE};
  if (end == EM_STACK_NO_FILE)
    return EM_GAP_NO_FILE;
  if (sight != EM_USER_SEEN)
    return of_sight[sight];
  return end == EM_STACK_NO_RULE ? EM_GAP_NO_RULE : EM_GAP_TOO_DEEP;
}

static EmModuleId add_user_frames(EmAgentSnapshot *snapshot, Thread *thread) {
  EmIngest *ingest = snapshot->ingest;
  EmStackEnd end = EM_STACK_NO_RULE;
  thread->state.stack = em_cursor(thread->stack->data, thread->stack->len);
  const guint count =
      thread->has_state ? em_unwind(&thread->state, find_code, snapshot, snapshot->codes, &end) : 0;
  const EmCode *const codes = snapshot->codes;
  for (guint i = 0; i < count; i++)
    if (!codes[i].table && em_perf_tables_is_awaited(snapshot->records->tables, codes[i].module))
      return codes[i].module;
  for (guint i = 0; i < count; i++)
    add_frame(thread->frames,
              em_samples_locate(ingest->samples, codes[i].module, codes[i].offset, codes[i].is_return));
  if (end == EM_STACK_WHOLE || thread->sight == EM_USER_NONE || thread->look.gaps >> EM_GAP_PROCESSOR & 1)
    return 0;
  thread->look.gaps |= 1U << explain(thread->sight, end);
  const EmFrameRow cut = {.symbol = em_ingest_text(ingest, em_span(EM_TRUNCATED_FRAME)),
                          .address = EM_UNKNOWN};
  if (count)
    add_frame(thread->frames, em_samples_name(ingest->samples, &cut));
  return 0;
}

EmModuleId em_agent_snapshot_apply(EmAgentSnapshot *snapshot) {
  EmIngest *ingest = snapshot->ingest;
  for (Thread *thread; (thread = g_queue_peek_head(&snapshot->threads));) {
    const EmModuleId awaited = add_user_frames(snapshot, thread);
    if (awaited)
      return awaited;
    add_frame(thread->frames,
              em_snapshot_context(ingest, EM_CONTEXT_THREAD,
                                  em_catalog_thread(ingest->catalog, thread->look.utid)->name));
    g_array_append_vals(thread->frames, snapshot->chain->data, snapshot->chain->len);
    em_snapshot_add(ingest, &thread->look, thread->frames);
    free_thread(g_queue_pop_head(&snapshot->threads));
  }
  return 0;
}

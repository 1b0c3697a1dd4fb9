#include "import/proto/counters.h"

#include "ingest/threads.h"
#include "store/listing.h"

#include <math.h>

void em_counters_add(EmIngest *ingest, const char *name, EmUpid upid, gint64 ts, double value) {
  em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, !isfinite(value));
  if (!isfinite(value))
    return;
  em_ingest_note_time(ingest, ts);
  em_ingest_counter(ingest, em_ingest_text(ingest, em_span(name)), EM_NO_CPU, upid,
                    (EmCounterRow){ts, value});
}

void em_counters_add_named(EmIngest *ingest, EmSpan name, const char *suffix, gint64 ts, double value) {
  char text[256];
  if (em_span_is_empty(name))
    return;
  g_snprintf(text, sizeof text, "%.*s%s", (int)em_span_length(name), name.start, suffix);
  em_counters_add(ingest, text, 0, ts, value);
}

EmLabel em_gpu_label(const char *name, guint64 gpu) {
  return gpu ? em_label("%s (GPU %u)", name, (guint)gpu) : em_label("%s", name);
}

void em_counters_add_gpu_memory(EmIngest *ingest, gint64 ts, const EmProtoField *fields) {
  enum { GPU = 1, PID, SIZE };
  const guint32 pid = fields[PID].value;
  em_counters_add(ingest, em_gpu_label("GPU Memory", fields[GPU].value).text,
                  pid ? em_threads_get_process(ingest->threads, pid) : 0, ts, (double)fields[SIZE].value);
}

void em_counters_add_meminfo(EmIngest *ingest, gint64 ts, EmCursor message, guint last_key) {
  static const char *const names[] = {NULL,
                                      "MemTotal",
                                      "MemFree",
                                      "MemAvailable",
                                      "Buffers",
                                      "Cached",
                                      "SwapCached",
                                      "Active",
                                      "Inactive",
                                      "Active(anon)",
                                      "Inactive(anon)",
                                      "Active(file)",
                                      "Inactive(file)",
                                      "Unevictable",
                                      "Mlocked",
                                      "SwapTotal",
                                      "SwapFree",
                                      "Dirty",
                                      "Writeback",
                                      "AnonPages",
                                      "Mapped",
                                      "Shmem",
                                      "Slab",
                                      "SReclaimable",
                                      "SUnreclaim",
                                      "KernelStack",
                                      "PageTables",
                                      "CommitLimit",
                                      "Committed_AS",
                                      "VmallocTotal",
                                      "VmallocUsed",
                                      "VmallocChunk",
                                      "CmaTotal",
                                      "CmaFree",
                                      "Gpu",
                                      "Zram",
                                      "Misc",
                                      "ION_heap",
                                      "ION_heap_pool"};
  enum { KEY = 1, KILOBYTES, N_FIELDS, KEY_TOTAL = 1 };
  EmProtoField fields[N_FIELDS];
  em_proto_read(message, fields);
  const guint64 key = fields[KEY].value;
  if (key == KEY_TOTAL)
    em_catalog_set_int(ingest->catalog, EM_KEY_MEMORY, (gint64)(fields[KILOBYTES].value & EM_TIME_MAX));
  if (key && key <= last_key && key < G_N_ELEMENTS(names))
    em_counters_add(ingest, names[key], 0, ts, (double)fields[KILOBYTES].value * EM_KILOBYTE);
  else
    em_warn_of_number(ingest, "meminfo", key);
}

void em_counters_add_status(EmIngest *ingest, gint64 ts, EmUpid upid, const EmProtoField *fields) {
  static const char *const names[EM_N_STATUS_FIELDS] = {"mem.virt",     "mem.rss",           "mem.rss.anon",
                                                        "mem.rss.file", "mem.rss.shmem",     "mem.swap",
                                                        "mem.locked",   "mem.rss.watermark", "oom_score_adj"};
  for (guint i = 0; upid && i < EM_N_STATUS_FIELDS; i++)
    if (fields[i].number)
      em_counters_add(ingest, names[i], upid, ts,
                      (double)(gint64)fields[i].value * (i < EM_N_STATUS_SIZES ? EM_KILOBYTE : 1));
}

void em_counters_add_load(EmIngest *ingest, gint64 since, gint32 cpu, double busy, double all) {
  if (all <= 0 || busy < 0)
    return;
  em_ingest_note_time(ingest, since);
  em_ingest_counter(ingest, em_ingest_text(ingest, em_span(EM_COUNTER_CORE_LOAD)), cpu, 0,
                    (EmCounterRow){since, fmin(100 * busy / all, 100)});
}

void em_counters_add_frequency(EmIngest *ingest, gint64 ts, gint32 cpu, double kilohertz) {
  em_ingest_note_time(ingest, ts);
  em_ingest_counter(ingest, em_ingest_text(ingest, em_span(EM_COUNTER_FREQUENCY)), cpu, 0,
                    (EmCounterRow){ts, kilohertz});
}

void em_warn_of_number(EmIngest *ingest, const char *kind, guint32 number) {
  const gboolean has_room = ingest->warnings.kinds[EM_WARN_IGNORED_EVENT].detail_count <= EM_WARNING_DETAILS;
  const EmLabel label = has_room ? em_label("%s #%u", kind, number) : (EmLabel){""};
  em_warn_about(&ingest->warnings, EM_WARN_IGNORED_EVENT, 1, em_span(label.text));
}

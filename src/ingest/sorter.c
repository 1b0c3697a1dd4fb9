#include "ingest/sorter.h"

#include "base/error.h"
#include "base/paths.h"

#include <errno.h>
#include <unistd.h>

#define RUN_BYTES (256 << 10)
/* A buffer of this size holds a full run with a last record of perf's largest. */
#define USUAL_CAPACITY (RUN_BYTES + (65 << 10))
#define MOST_SPARES 16

typedef struct __attribute__((packed)) {
  gint64 ts;
  guint32 size;
} Header;

/* A sorted stretch of records, each after its header. */
typedef struct {
  gint64 ts;     /* Of its next record. */
  guint64 order; /* Of its arrival. */
  guint8 *bytes; /* NULL while it is in the file. */
  gsize size, at;
  off_t offset;
  gboolean is_reusable; /* `bytes` has the usual capacity. */
} Run;

struct EmSorter {
  GArray *heap; /* Run, earliest first. */
  guint8 *open; /* The run that is growing. */
  gsize open_size, open_capacity;
  gint64 open_first, open_last;
  Run spent;                   /* Holds the record that was last returned. */
  guint8 *spares[MOST_SPARES]; /* Fresh memory costs a fault for each page. */
  guint spare_count;
  guint64 runs;
  gsize held, budget;
  int fd;
  off_t file_size;
  int failure;
};

EmSorter *em_sorter_new(gsize budget) {
  EmSorter *sorter = g_new(EmSorter, 1);
  *sorter = (EmSorter){.heap = g_array_new(FALSE, FALSE, sizeof(Run)), .budget = budget, .fd = -1};
  return sorter;
}

void em_sorter_free(EmSorter *sorter) {
  for (guint i = 0; i < sorter->heap->len; i++)
    g_free(g_array_index(sorter->heap, Run, i).bytes);
  if (sorter->fd >= 0)
    close(sorter->fd);
  g_array_unref(sorter->heap);
  g_free(sorter->open);
  g_free(sorter->spent.bytes);
  while (sorter->spare_count)
    g_free(sorter->spares[--sorter->spare_count]);
  g_free(sorter);
}

static inline gboolean is_before(const Run *a, const Run *b) {
  return a->ts < b->ts || (a->ts == b->ts && a->order < b->order);
}

static gboolean spill(EmSorter *sorter, Run *run) {
  if (sorter->fd < 0)
    sorter->fd = em_open_scratch_file();
  run->offset = sorter->file_size;
  errno = sorter->fd < 0 ? errno : ENOSPC; /* A short write sets none. */
  if (sorter->fd < 0 || pwrite(sorter->fd, sorter->open, run->size, run->offset) != (ssize_t)run->size)
    sorter->failure = errno;
  sorter->file_size += (off_t)run->size;
  return !sorter->failure;
}

static guint8 *take_buffer(EmSorter *sorter) {
  return sorter->spare_count ? sorter->spares[--sorter->spare_count] : g_malloc(USUAL_CAPACITY);
}

static void release_spent(EmSorter *sorter) {
  if (sorter->spent.is_reusable && sorter->spare_count < MOST_SPARES)
    sorter->spares[sorter->spare_count++] = sorter->spent.bytes;
  else
    g_free(sorter->spent.bytes);
  sorter->spent.bytes = NULL;
}

static void seal(EmSorter *sorter) {
  Run run = {.ts = sorter->open_first, .order = sorter->runs++, .size = sorter->open_size};
  if (sorter->held + run.size <= sorter->budget) {
    run.is_reusable = run.size >= RUN_BYTES && sorter->open_capacity == USUAL_CAPACITY;
    run.bytes = run.is_reusable ? g_steal_pointer(&sorter->open) : g_memdup2(sorter->open, run.size);
    sorter->held += run.size;
  }
  const gboolean is_kept = run.bytes || spill(sorter, &run);
  sorter->open_size = 0;
  if (!is_kept)
    return;
  Run *heap = (void *)g_array_append_val(sorter->heap, run)->data;
  guint place = sorter->heap->len - 1;
  for (; place && is_before(&run, &heap[(place - 1) / 2]); place = (place - 1) / 2)
    heap[place] = heap[(place - 1) / 2];
  heap[place] = run;
}

void em_sorter_push(EmSorter *sorter, gint64 ts, const void *record, guint32 size) {
  if (sorter->open_size && (ts < sorter->open_last || sorter->open_size >= RUN_BYTES))
    seal(sorter);
  if (!sorter->open) {
    sorter->open = take_buffer(sorter);
    sorter->open_capacity = USUAL_CAPACITY;
  }
  if (!sorter->open_size)
    sorter->open_first = ts;
  sorter->open_last = ts;
  const Header header = {ts, size};
  const gsize start = sorter->open_size;
  sorter->open_size += sizeof header + size;
  if (sorter->open_size > sorter->open_capacity)
    sorter->open = g_realloc(sorter->open, sorter->open_capacity = sorter->open_size * 2);
  memcpy(sorter->open + start, &header, sizeof header);
  if (size)
    memcpy(sorter->open + start + sizeof header, record, size);
}

static void sift_down(Run *heap, guint count) {
  for (guint place = 0, child = 1; child < count; place = child, child = 2 * place + 1) {
    child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
    if (!is_before(&heap[child], &heap[place]))
      break;
    const Run run = heap[place];
    heap[place] = heap[child];
    heap[child] = run;
  }
}

gboolean em_sorter_pop(EmSorter *sorter, gint64 limit, EmCursor *record) {
  if (sorter->spent.bytes)
    release_spent(sorter);
  if (sorter->open_size)
    seal(sorter);
  Run *heap = (void *)sorter->heap->data, *run = heap;
  if (sorter->failure || !sorter->heap->len || run->ts > limit)
    return FALSE;
  if (!run->bytes) {
    run->is_reusable = run->size >= RUN_BYTES && run->size <= USUAL_CAPACITY;
    run->bytes = run->is_reusable ? take_buffer(sorter) : g_malloc(run->size);
    sorter->held += run->size;
    if (pread(sorter->fd, run->bytes, run->size, run->offset) != (ssize_t)run->size) {
      sorter->failure = EIO;
      return FALSE;
    }
  }
  const Header *header = (const Header *)(run->bytes + run->at);
  __builtin_prefetch(header + 64);
  __builtin_prefetch(header + 69);
  *record = em_cursor(header + 1, header->size);
  run->at += sizeof *header + header->size;
  if (run->at < run->size) {
    run->ts = ((const Header *)(run->bytes + run->at))->ts;
  } else {
    sorter->spent = *run;
    sorter->held -= run->size;
    g_array_remove_index_fast(sorter->heap, 0);
    if (!sorter->heap->len)
      sorter->file_size = 0;
  }
  sift_down(heap, sorter->heap->len);
  return TRUE;
}

gboolean em_sorter_check(const EmSorter *sorter, GError **error) {
  return !sorter->failure ||
         em_fail(error, EM_ERROR_OUTPUT, _("a temporary file failed: %s"), g_strerror(sorter->failure));
}

#include "import/long-trace.h"

#include "base/error.h"
#include "import/proto/htrace.h"

static const char gap[] = EM_HTRACE_GAP;

typedef struct {
  EmInputSource source;
  GPtrArray *paths;
  guint next;
  EmInput *page;
  EmSpan gap;    /* What has to come before `page`. */
  gint64 number; /* Of the last page that was read; negative before the first. */
} Pages;

static gint compare_pages(gconstpointer a, gconstpointer b) {
  return em_htrace_compare_pages(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *em_long_trace_list(const char *path) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *page = g_build_filename(path, name, NULL);
    if (em_htrace_is_page(name) && g_file_test(page, G_FILE_TEST_IS_REGULAR))
      g_ptr_array_add(paths, g_steal_pointer(&page));
  }
  g_ptr_array_sort(paths, compare_pages);
  return paths;
}

/* FALSE if it does not follow the page before, or is damaged from its start and so left out. */
static gboolean open_next(Pages *self, EmInput *input) {
  const char *path = self->paths->pdata[self->next];
  const gint64 number = em_htrace_page_number(path), before = self->number;
  em_progress_set(input->progress, (double)self->next++ / self->paths->len);
  em_input_free(self->page);
  self->number = number;
  if ((self->page = em_input_open(path, NULL, &input->error)) &&
      !em_format_htrace.probe(em_input_peek(self->page, sizeof gap)))
    g_clear_pointer(&self->page, em_input_free);
  return self->page && (before < 0 || number <= before + 1);
}

static gsize read_pages(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  Pages *self = (Pages *)source;
  while (em_span_is_empty(self->gap) && (!self->page || em_span_is_empty(em_input_peek(self->page, 1)))) {
    if (input->error || (self->page && !em_input_check(self->page, &input->error)) ||
        self->next == self->paths->len)
      return 0;
    if (!open_next(self, input) && !input->error)
      self->gap = (EmSpan){gap, gap + sizeof gap - 1};
  }
  if (!em_span_is_empty(self->gap)) {
    *buffer = *self->gap.start++;
    return 1;
  }
  const EmSpan data = em_input_peek(self->page, 1);
  size = MIN(size, em_span_length(data));
  memcpy(buffer, data.start, size);
  em_input_skip(self->page, size);
  return size;
}

static void free_pages(EmInputSource *source) {
  g_autofree Pages *self = (Pages *)source;
  g_ptr_array_unref(self->paths);
  em_input_free(self->page);
}

EmInput *em_long_trace_open(EmInput *input, const char *path) {
  if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR))
    return input;
  Pages *self = g_new(Pages, 1);
  *self = (Pages){{read_pages, free_pages}, em_long_trace_list(path), .number = -1};
  for (guint i = 1; i < self->paths->len && !input->error; i++) {
    const gint64 number = em_htrace_page_number(self->paths->pdata[i]);
    if (number >= 0 && number == em_htrace_page_number(self->paths->pdata[i - 1]))
      em_fail(&input->error, EM_ERROR_INPUT,
              _("it has the pages of several long traces; give each a folder of its own"));
  }
  if (!self->paths->len)
    em_fail(&input->error, EM_ERROR_INPUT,
            _("it is a folder, and has no pages of a long trace (NAME_YYYYMMDD_HHMMSS_N.htrace)"));
  EmInput *pages = em_input_new_on(input, &self->source);
  pages->error = g_steal_pointer(&input->error);
  return pages;
}

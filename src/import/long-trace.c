#include "import/long-trace.h"

#include "base/error.h"
#include "import/proto/htrace.h"

typedef struct {
  EmInputSource source;
  GPtrArray *paths;
  guint next;
  EmInput *page;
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

static gsize read_pages(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  Pages *self = (Pages *)source;
  while (!self->page || em_span_is_empty(em_input_peek(self->page, 1))) {
    if ((self->page && !em_input_check(self->page, &input->error)) || self->next == self->paths->len)
      return 0;
    em_progress_set(input->progress, (double)self->next / self->paths->len);
    em_input_free(self->page);
    if (!(self->page = em_input_open(self->paths->pdata[self->next++], NULL, &input->error)))
      return 0;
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
  *self = (Pages){{read_pages, free_pages}, em_long_trace_list(path)};
  if (!self->paths->len)
    em_fail(&input->error, EM_ERROR_INPUT,
            _("it is a folder, and has no pages of a long trace (NAME_YYYYMMDD_HHMMSS_N.htrace)"));
  return em_input_new_on(input, &self->source);
}

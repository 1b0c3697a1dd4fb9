#include "app/task-item.h"

#include "app/background.h"
#include "base/error.h"
#include "base/text.h"

#include <gtk/gtk.h>
#include <stdio.h>

#define LONG_TASK_SECONDS 10

G_DEFINE_FINAL_TYPE(EmTaskItem, em_task_item, G_TYPE_OBJECT)

static void finalize(GObject *object) {
  EmTaskItem *self = EM_TASK_ITEM(object);
  em_task_free(self->task);
  g_object_unref(self->sources);
  G_OBJECT_CLASS(em_task_item_parent_class)->finalize(object);
}

static void em_task_item_class_init(EmTaskItemClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_TASK_ITEM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_task_item_init(EmTaskItem *self) {
  self->sources = g_list_store_new(EM_TYPE_SOURCE);
}

EmTaskItem *em_task_item_new(EmTask *task) {
  EmTaskItem *self = g_object_new(EM_TYPE_TASK_ITEM, NULL);
  self->task = task;
  for (guint i = 0; i < task->runs->len; i++) {
    g_autoptr(EmSource) source = em_source_new_for_run(task, task->runs->pdata[i]);
    g_list_store_append(self->sources, source);
  }
  return self;
}

EmSource *em_task_item_source(const EmTaskItem *self, guint position) {
  g_autoptr(EmSource) source = g_list_model_get_item(G_LIST_MODEL(self->sources), position);
  return source;
}

void em_task_item_update(EmTaskItem *self, EmTask *task) {
  g_autoptr(EmTask) old = self->task;
  self->task = task;
  for (guint i = 0; i < MIN(task->runs->len, old->runs->len); i++)
    em_source_update(em_task_item_source(self, i), task, task->runs->pdata[i]);
  if (old->state == EM_TASK_RUNNING || !g_str_equal(old->name, task->name))
    g_signal_emit_by_name(self, "changed");
}

static void pass_output_on(int fd, const guint8 *data, gsize size) {
  fwrite(data, 1, size, fd == 1 ? stdout : stderr);
}

/* Each run's failure is stored with it. */
static void run(gpointer item) {
  em_library_run(((EmTaskItem *)item)->running, pass_output_on, NULL);
}

/* For a user who has turned to something else meanwhile. */
static void notify(const EmTask *task) {
  GApplication *application = g_application_get_default();
  GtkWindow *window = gtk_application_get_active_window(GTK_APPLICATION(application));
  if (g_get_real_time() / G_USEC_PER_SEC - task->created < LONG_TASK_SECONDS || !window ||
      gtk_window_is_active(window))
    return;
  g_autofree char *name = em_text_printable(task->name),
                  *title = g_strdup_printf(task->state == EM_TASK_FAILED ? _("The task “%s” has failed")
                                                                         : _("The task “%s” has ended"),
                                           name);
  g_autoptr(GNotification) notification = g_notification_new(title);
  g_application_send_notification(application, "task", notification);
}

static void on_run(gpointer item) {
  g_autoptr(EmTaskItem) self = item;
  notify(self->running);
  g_clear_pointer(&self->running, em_task_free);
  g_signal_emit_by_name(self, "changed");
}

void em_task_item_run(EmTaskItem *self, EmTask *task) {
  self->running = task;
  em_in_background(run, on_run, g_object_ref(self));
}

void em_task_item_stop(EmTaskItem *self) {
  if (self->running)
    em_task_stop(self->running);
}

const char *em_task_item_describe_run(const EmTaskItem *self, const EmSource *source, double *fraction) {
  guint position = 0;
  *fraction = -1;
  if (!self->running || !em_source_is_running(source) ||
      !g_list_store_find(self->sources, (EmSource *)source, &position))
    return em_task_state_title(source->run_state);
  const EmRun *live = self->running->runs->pdata[position];
  const EmRecordStage stage = g_atomic_int_get(&live->progress.stage);
  if (stage != EM_STAGE_RECORDING)
    return stage == EM_STAGE_CONNECTING ? _("Connecting…") : _("Finishing…");
  *fraction = em_progress_get(&live->progress);
  return em_task_state_title(EM_TASK_RUNNING);
}

typedef struct {
  EmSource *source;
  gboolean is_final;
  EmTotals *totals;
} Sum;

typedef struct {
  EmTaskItem *item;
  GArray *sums;
} Summing;

static void sum(gpointer job) {
  const GArray *sums = ((Summing *)job)->sums;
  for (guint i = 0; i < sums->len; i++) {
    Sum *one = &g_array_index(sums, Sum, i);
    g_autoptr(EmRecording) recording = em_recording_open(one->source->path, NULL);
    one->totals = recording ? em_totals_new(recording) : NULL;
  }
}

static void on_summed(gpointer job) {
  g_autofree Summing *summing = job;
  g_autoptr(EmTaskItem) self = summing->item;
  g_autoptr(GArray) sums = summing->sums;
  for (guint i = 0; i < sums->len; i++) {
    const Sum *one = &g_array_index(sums, Sum, i);
    em_source_set_totals(one->source, one->totals, one->is_final);
  }
  self->is_summing = FALSE;
  g_signal_emit_by_name(self, "changed");
}

void em_task_item_sum(EmTaskItem *self) {
  g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(Sum));
  EmSource *source = NULL;
  for (guint i = 0; (source = em_task_item_source(self, i)); i++)
    if (!source->has_final_totals)
      g_array_append_vals(sums, &(Sum){source, !em_source_is_running(source)}, 1);
  if (self->is_summing || sums->len == 0)
    return;
  Summing *summing = g_new(Summing, 1);
  *summing = (Summing){g_object_ref(self), g_steal_pointer(&sums)};
  self->is_summing = TRUE;
  em_in_background(sum, on_summed, summing);
}

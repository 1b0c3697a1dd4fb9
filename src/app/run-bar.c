#include "app/run-bar.h"

#include "base/error.h"
#include "widgets/parts.h"

typedef struct {
  EmTaskItem *item;
  EmSource *source; /* Held by the item. */
  GtkLabel *label;
  GtkProgressBar *progress;
  GtkWidget *stop;
} Bar;

static void free_bar(gpointer bar) {
  g_object_unref(((Bar *)bar)->item);
  g_free(bar);
}

void em_progress_bar_show(GtkProgressBar *bar, double fraction) {
  if (fraction < 0)
    gtk_progress_bar_pulse(bar);
  else
    gtk_progress_bar_set_fraction(bar, fraction);
}

char *em_format_elapsed(gint64 seconds) {
  return g_strdup_printf("%d:%02d", (int)(MAX(seconds, 0) / 60), (int)(MAX(seconds, 0) % 60));
}

/* The whole task is as far as its slowest node that records. */
static const char *describe(const Bar *bar, double *fraction) {
  const EmSource *source = NULL;
  if (bar->source && em_source_is_running(bar->source))
    return em_task_item_describe_run(bar->item, bar->source, fraction);
  for (guint i = 0; (source = em_task_item_source(bar->item, i)); i++) {
    double own = -1;
    em_task_item_describe_run(bar->item, source, &own);
    if (own >= 0 && (*fraction < 0 || own < *fraction))
      *fraction = own;
  }
  return bar->source ? _("Recording on other nodes…") : em_task_state_title(EM_TASK_RUNNING);
}

static void show(GtkWidget *widget) {
  const Bar *bar = g_object_get_data(G_OBJECT(widget), "bar");
  const EmTask *task = bar->item->task;
  const gboolean is_running = task->state == EM_TASK_RUNNING;
  const gboolean is_cut =
      bar->source && bar->source->state == EM_SOURCE_OPEN &&
      (bar->source->run_state == EM_TASK_FAILED || bar->source->run_state == EM_TASK_INTERRUPTED);
  double fraction = -1;
  g_autofree char *elapsed = em_format_elapsed(g_get_real_time() / G_USEC_PER_SEC - task->created);
  g_autofree char *text = !is_cut ? g_strdup_printf("%s %s", describe(bar, &fraction), elapsed)
                          : bar->source->run_failure
                              ? g_strdup(bar->source->run_failure)
                              : g_strdup(_("The task was interrupted. This is what it had collected."));
  gtk_label_set_text(bar->label, text);
  gtk_widget_set_hexpand(GTK_WIDGET(bar->label), is_cut);
  gtk_label_set_wrap(bar->label, is_cut);
  gtk_widget_set_visible(GTK_WIDGET(bar->progress), !is_cut);
  em_progress_bar_show(bar->progress, fraction);
  gtk_widget_set_visible(bar->stop, is_running && bar->item->running);
  gtk_widget_set_css_classes(widget, (const char *[]){"run-bar", is_cut ? "failed" : NULL, NULL});
  gtk_widget_set_visible(widget, is_running || is_cut);
}

GtkWidget *em_run_bar_new(EmTaskItem *item, EmSource *source) {
  GtkWidget *widget = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
  Bar *bar = g_new(Bar, 1);
  *bar = (Bar){.item = g_object_ref(item),
               .source = source,
               .label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                     "css-classes", (const char *[]){"numeric", NULL}, NULL),
               .progress =
                   g_object_new(GTK_TYPE_PROGRESS_BAR, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL),
               .stop = g_object_new(GTK_TYPE_BUTTON, "label", _("_Stop"), "use-underline", TRUE, "valign",
                                    GTK_ALIGN_CENTER, "tooltip-text",
                                    _("Stop on every node, and keep what was collected"), "action-target",
                                    g_variant_new_int64(item->task->id), "action-name", "task.stop", NULL)};
  g_object_set_data_full(G_OBJECT(widget), "bar", bar, free_bar);
  gtk_box_append(GTK_BOX(widget), GTK_WIDGET(bar->label));
  gtk_box_append(GTK_BOX(widget), GTK_WIDGET(bar->progress));
  gtk_box_append(GTK_BOX(widget), bar->stop);
  g_signal_connect_object(item, "changed", G_CALLBACK(show), widget, G_CONNECT_SWAPPED);
  if (source)
    g_signal_connect_object(source, "changed", G_CALLBACK(show), widget, G_CONNECT_SWAPPED);
  show(widget);
  return widget;
}

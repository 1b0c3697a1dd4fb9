#include "app/collect-form.h"

#include "app/form.h"
#include "app/node-page.h"
#include "base/error.h"
#include "base/units.h"
#include "tasks/devices/device.h"

#include <math.h>

#define LEFT_PARTS EM_PART_SYSCALLS

struct _EmCollectForm {
  GtkBox parent_instance;
  GtkGrid *parts;
  GtkAdjustment *duration, *interval, *max_size, *buffer, *frequency;
  GtkWidget *buffer_row, *frequency_row, *detail_group;
  GtkEditable *event;
  AdwComboRow *call_graph, *syscall_method; /* Their entries are those of their enums. */
  GtkCheckButton *checks[EM_N_PARTS];
  GtkImage *marks[EM_N_PARTS];
};

G_DEFINE_FINAL_TYPE(EmCollectForm, em_collect_form, GTK_TYPE_BOX)

static const char *const part_help[EM_N_PARTS] = {
    [EM_PART_CPU] = N_("Time on a CPU and waiting for one, by process and thread"),
    [EM_PART_MEMORY] = N_("Page faults, and virtual and resident memory"),
    [EM_PART_IO] = N_("Reading from and writing to storage"),
    [EM_PART_SWITCHES] = N_("Voluntary and involuntary context switches"),
    [EM_PART_GPU] = N_("GPU use and memory by process"),
    [EM_PART_SYSCALLS] = N_("Calls, errors and time by thread; it slows programs that make many"),
    [EM_PART_SAMPLES] = N_("Which code runs, for a flame graph"),
    [EM_PART_OFF_CPU] = N_("In which code threads wait, and for how long"),
    [EM_PART_SCHED] = N_("Every context switch and wakeup, and CPU frequency, for the timeline"),
};

static EmCollect read_parts(const EmCollectForm *self) {
  EmCollect collect = 0;
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++)
    collect |= gtk_check_button_get_active(self->checks[part]) << part;
  return collect;
}

static void on_changed(EmCollectForm *self) {
  if (!self->checks[EM_N_PARTS - 1])
    return;
  const EmCollect collect = read_parts(self), with_stacks = EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU;
  gtk_widget_set_visible(self->buffer_row,
                         (collect & (with_stacks | EM_COLLECT_SYSCALLS | EM_COLLECT_SCHED)) != 0);
  gtk_widget_set_visible(self->detail_group, (collect & (with_stacks | EM_COLLECT_SYSCALLS)) != 0);
  gtk_widget_set_visible(self->frequency_row, (collect & EM_COLLECT_SAMPLES) != 0);
  gtk_widget_set_visible(GTK_WIDGET(self->event), (collect & EM_COLLECT_SAMPLES) != 0);
  gtk_widget_set_visible(GTK_WIDGET(self->call_graph), (collect & with_stacks) != 0);
  gtk_widget_set_visible(GTK_WIDGET(self->syscall_method), (collect & EM_COLLECT_SYSCALLS) != 0);
  g_signal_emit_by_name(self, "changed");
}

/* The spin buttons have few digits. Rounding up keeps a small limit from becoming 0, which is none. */
static void show_number(GtkAdjustment *adjustment, gint64 value, gint64 unit) {
  gtk_adjustment_set_value(adjustment, ceil((double)value / (double)unit));
}

void em_collect_form_show(EmCollectForm *self, const EmTaskSettings *settings) {
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++)
    gtk_check_button_set_active(self->checks[part], settings->collect >> part & 1);
  show_number(self->duration, settings->duration, EM_SECOND);
  show_number(self->max_size, settings->max_size, EM_MEGABYTE);
  show_number(self->buffer, settings->buffer_size, EM_MEGABYTE);
  gtk_adjustment_set_value(self->interval, (double)settings->interval / EM_SECOND);
  gtk_adjustment_set_value(self->frequency, settings->frequency);
  em_form_set_text(self->event, settings->event);
  adw_combo_row_set_selected(self->call_graph, settings->call_graph);
  adw_combo_row_set_selected(self->syscall_method, settings->syscall_method);
  on_changed(self);
}

void em_collect_form_read(EmCollectForm *self, EmTaskSettings *settings) {
  settings->collect = read_parts(self);
  settings->duration = llround(gtk_adjustment_get_value(self->duration)) * EM_SECOND;
  settings->interval = llround(gtk_adjustment_get_value(self->interval) * 1000) * EM_MILLISECOND;
  settings->max_size = llround(gtk_adjustment_get_value(self->max_size)) * EM_MEGABYTE;
  settings->buffer_size = llround(gtk_adjustment_get_value(self->buffer)) * EM_MEGABYTE;
  settings->frequency = llround(gtk_adjustment_get_value(self->frequency));
  settings->event = settings->collect & EM_COLLECT_SAMPLES ? em_form_text(self->event) : NULL;
  settings->call_graph = adw_combo_row_get_selected(self->call_graph);
  settings->syscall_method = adw_combo_row_get_selected(self->syscall_method);
}

void em_collect_form_mark(EmCollectForm *self, const GPtrArray *nodes) {
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++) {
    g_autoptr(GString) advice = g_string_new(NULL);
    EmAgentVerdict worst = EM_PART_AVAILABLE;
    for (guint i = 0; i < nodes->len; i++) {
      const EmNodeItem *item = nodes->pdata[i];
      g_autoptr(EmProbe) assumed = em_node_is_device(item->node) ? em_device_assume(item->node) : NULL;
      const EmProbe *probe = item->probe ? item->probe : assumed;
      const EmCapability *capability = probe ? &probe->parts[part] : NULL;
      if (!capability || capability->verdict == EM_PART_AVAILABLE)
        continue;
      g_autofree char *title = em_node_title(item->node->name);
      g_string_append_printf(advice, "%s%s: %s", advice->len ? "\n" : "", title,
                             capability->advice ? capability->advice : "");
      worst = MAX(worst, capability->verdict);
    }
    em_show_verdict(self->marks[part], worst);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->marks[part]), advice->str);
    gtk_widget_set_visible(GTK_WIDGET(self->marks[part]), worst != EM_PART_AVAILABLE);
  }
}

static void em_collect_form_class_init(EmCollectFormClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_signal_new("changed", EM_TYPE_COLLECT_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/collect-form.ui");
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, parts);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, duration);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, interval);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, max_size);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, buffer);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, frequency);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, buffer_row);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, frequency_row);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, detail_group);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, event);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, call_graph);
  gtk_widget_class_bind_template_child(widget_class, EmCollectForm, syscall_method);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
}

static void em_collect_form_init(EmCollectForm *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  for (int part = 0; part < EM_N_PARTS; part++) {
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);
    self->marks[part] = g_object_new(GTK_TYPE_IMAGE, "visible", FALSE, NULL);
    self->checks[part] = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", em_part_title(part), "tooltip-text",
                                      _(part_help[part]), NULL);
    g_signal_connect_swapped(self->checks[part], "toggled", G_CALLBACK(on_changed), self);
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(self->checks[part]));
    gtk_box_append(GTK_BOX(box), GTK_WIDGET(self->marks[part]));
    gtk_grid_attach(self->parts, box, part / LEFT_PARTS, part % LEFT_PARTS, 1, 1);
  }
}

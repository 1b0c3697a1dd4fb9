#include "app/live/system-strip.h"

#include "app/live/history-graph.h"
#include "base/error.h"
#include "live/columns.h"

struct _EmSystemStrip {
  GtkBox parent_instance;
  GtkLabel *load, *cpu_note, *memory, *memory_note, *swap, *processes, *threads, *uptime, *load_average;
  EmHistoryGraph *cpu_graph, *memory_graph;
  GtkFlowBox *cores;
};

G_DEFINE_FINAL_TYPE(EmSystemStrip, em_system_strip, GTK_TYPE_BOX)

static EmLabel share(double value) {
  return isnan(value) ? em_label("–") : em_label("%.0f%%", value);
}

static GtkWidget *make_figure(int characters, const char *css_class) {
  return g_object_new(GTK_TYPE_LABEL, "xalign", 1.0, "width-chars", characters, "css-classes",
                      (const char *[]){"caption", "numeric", css_class, NULL}, NULL);
}

static GtkWidget *get_core(EmSystemStrip *self, int index) {
  GtkFlowBoxChild *child = gtk_flow_box_get_child_at_index(self->cores, index);
  if (child)
    return gtk_flow_box_child_get_child(child);
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
  gtk_box_append(GTK_BOX(box), make_figure(2, "dim-label"));
  gtk_box_append(GTK_BOX(box),
                 g_object_new(GTK_TYPE_PROGRESS_BAR, "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL));
  gtk_box_append(GTK_BOX(box), make_figure(4, NULL));
  gtk_box_append(GTK_BOX(box), make_figure(8, "dim-label"));
  gtk_flow_box_append(self->cores,
                      g_object_new(GTK_TYPE_FLOW_BOX_CHILD, "child", box, "focusable", FALSE, NULL));
  return box;
}

static void show_cores(EmSystemStrip *self, const GArray *cpus) {
  for (guint i = 0; i < cpus->len; i++) {
    const EmLiveCpu *cpu = &g_array_index(cpus, EmLiveCpu, i);
    GtkWidget *number = gtk_widget_get_first_child(get_core(self, (int)i)),
              *bar = gtk_widget_get_next_sibling(number), *load = gtk_widget_get_next_sibling(bar);
    gtk_label_set_text(GTK_LABEL(number), em_label("%u", cpu->number).text);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(bar), isnan(cpu->load) ? 0 : cpu->load / 100);
    gtk_label_set_text(GTK_LABEL(load), share(cpu->load).text);
    gtk_label_set_text(GTK_LABEL(gtk_widget_get_next_sibling(load)),
                       em_label(_("%s idle"), share(cpu->idle).text).text);
  }
  for (GtkFlowBoxChild *gone; (gone = gtk_flow_box_get_child_at_index(self->cores, (int)cpus->len));)
    gtk_flow_box_remove(self->cores, GTK_WIDGET(gone));
}

void em_system_strip_show(EmSystemStrip *self, const EmLiveReading *reading) {
  gtk_label_set_text(self->load, share(reading->all_cpus.load).text);
  gtk_label_set_text(self->cpu_note,
                     em_label(_("%s idle, %s IO wait, over %s"), share(reading->all_cpus.idle).text,
                              share(reading->all_cpus.io_wait).text,
                              em_format_duration((double)reading->interval).text)
                         .text);
  gtk_label_set_text(self->memory, em_format_kilobytes(reading->memory_used).text);
  gtk_label_set_text(self->memory_note, em_label(_("of %s"), em_format_kilobytes(reading->memory).text).text);
  gtk_label_set_text(self->swap, em_label(_("Swap: %s of %s"), em_format_kilobytes(reading->swap_used).text,
                                          em_format_kilobytes(reading->swap).text)
                                     .text);
  gtk_widget_set_visible(GTK_WIDGET(self->swap), reading->swap > 0);
  gtk_label_set_text(self->processes,
                     reading->zombie_count
                         ? em_label(_("%'u (%'u zombie)"), reading->process_count, reading->zombie_count).text
                         : em_format_count(reading->process_count).text);
  gtk_label_set_text(self->threads, em_format_count(reading->thread_count).text);
  gtk_label_set_text(self->uptime, em_live_format_uptime(reading).text);
  gtk_label_set_text(self->load_average, em_live_format_load(reading).text);
  em_history_graph_show(self->cpu_graph, &reading->cpu_history);
  em_history_graph_show(self->memory_graph, &reading->memory_history);
  show_cores(self, reading->cpus);
}

static void em_system_strip_class_init(EmSystemStripClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_type_ensure(EM_TYPE_HISTORY_GRAPH);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/live/system-strip.ui");
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, load);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, cpu_note);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, memory);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, memory_note);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, swap);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, processes);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, threads);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, uptime);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, load_average);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, cpu_graph);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, memory_graph);
  gtk_widget_class_bind_template_child(widget_class, EmSystemStrip, cores);
}

static void em_system_strip_init(EmSystemStrip *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

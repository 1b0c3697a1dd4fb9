#include "cli/top/text.h"

#include "analysis/table-order.h"
#include "base/error.h"
#include "base/text.h"
#include "export/plain-text.h"

#define GAP 2
#define INDENT 2
#define DEEPEST 24

EmLiveRequest em_top_request(const EmTopSettings *settings) {
  return settings->show == EM_SHOW_TASKS ? em_live_view_request(&settings->view)
                                         : (EmLiveRequest){settings->view.pid ? 0 : EM_LIVE_WANTS_COMMAND,
                                                           settings->view.pid, EM_LIVE_WANTS_MAPPINGS};
}

EmTopList em_top_list(const EmTopSettings *settings, const EmLiveReading *reading) {
  const EmLiveView *view = &settings->view;
  EmTopList list = {settings, reading};
  if (settings->show != EM_SHOW_TASKS) {
    list.table = (settings->show == EM_SHOW_MAP ? em_live_map_table : em_live_library_table)(reading);
    list.rows = em_table_order(list.table, &(EmTableOrder){0, TRUE, view->top});
    for (; list.column_count < list.table->spec->column_count; list.column_count++)
      list.columns[list.column_count] = list.column_count;
    return list;
  }
  list.table = em_live_task_table(reading, view);
  list.rows = em_table_order(list.table, &(EmTableOrder){view->sort, view->ascending, .open_all = TRUE});
  guint32 left = em_live_view_columns(view);
  for (guint i = 0; i < EM_N_TOP_COLUMNS && settings->order[i] < EM_N_TOP_COLUMNS; i++) {
    guint column = settings->order[i];
    if (column == EM_TOP_CPU || column == EM_TOP_CPU_OF_ALL)
      column = view->is_of_all_cores ? EM_TOP_CPU_OF_ALL : EM_TOP_CPU;
    if (left >> column & 1)
      list.columns[list.column_count++] = column;
    left &= ~(1U << column);
  }
  return list;
}

void em_top_list_clear(EmTopList *list) {
  g_array_unref(list->rows);
  em_table_unref(list->table);
}

static EmLabel share(double value) {
  return em_format_cell(EM_COLUMN_PERCENT, value);
}

static void append_cores(GString *out, const GArray *cpus, guint width, guint most_lines) {
  guint used = 0, lines = 0;
  for (guint i = 0; i < cpus->len; i++) {
    const EmLiveCpu *cpu = &g_array_index(cpus, EmLiveCpu, i);
    const EmLabel entry =
        em_label(_("%3u: %6s load, %6s idle"), cpu->number, share(cpu->load).text, share(cpu->idle).text);
    const guint size = em_text_width(entry.text) + GAP;
    if (used && used + size > width) {
      if (++lines == most_lines) {
        g_string_append(out, " …");
        break;
      }
      g_string_append_c(out, '\n');
      used = 0;
    }
    g_string_append_printf(out, "%*s%s", used ? GAP : 0, "", entry.text);
    used += size;
  }
  g_string_append_c(out, '\n');
}

void em_top_append_summary(GString *out, const EmTopList *list, guint width, guint core_lines) {
  const EmLiveReading *reading = list->reading;
  g_autofree char *node = em_text_printable(list->settings->node),
                  *memory = em_live_memory_title(list->settings->view.memory_kinds);
  g_autoptr(GDateTime) now = g_date_time_new_from_unix_local((reading->booted + reading->uptime) / EM_SECOND);
  g_autofree char *time = now ? g_date_time_format(now, "%T") : g_strdup("");
  g_string_append_printf(out, _("%s at %s, up %s, load average %s\n"), node, time,
                         em_live_format_uptime(reading).text, em_live_format_load(reading).text);
  g_string_append_printf(out, _("Processes: %u (%u running, %u zombie); threads: %u\n"),
                         reading->process_count, reading->running_count, reading->zombie_count,
                         reading->thread_count);
  g_string_append_printf(
      out, _("Memory: %s of %s; swap: %s of %s; Memory column: %s\n"),
      em_format_kilobytes(reading->memory_used).text, em_format_kilobytes(reading->memory).text,
      em_format_kilobytes(reading->swap_used).text, em_format_kilobytes(reading->swap).text, memory);
  g_string_append_printf(out, _("CPUs: %u; %s load, %s idle, %s waiting for IO, over %s\n"),
                         reading->cpus->len, share(reading->all_cpus.load).text,
                         share(reading->all_cpus.idle).text, share(reading->all_cpus.io_wait).text,
                         em_format_duration((double)reading->interval).text);
  append_cores(out, reading->cpus, width, core_lines);
}

static gboolean is_column(const EmTopList *list, guint column, EmTopColumn which) {
  return list->settings->show == EM_SHOW_TASKS && column == which;
}

static char *format_cell(const EmTopList *list, const EmShownRow *shown, guint column) {
  if (is_column(list, column, EM_TOP_STATE))
    return g_strndup(&em_live_row_task(list->reading, list->table, shown->row)->state, 1);
  g_autofree char *text = em_table_format(list->table, shown->row, column);
  return column == 0 && shown->depth
             ? g_strdup_printf("%*s%s", INDENT * (int)MIN(shown->depth, DEEPEST), "", text)
             : g_steal_pointer(&text);
}

/* What most values fit in, so that columns stay in place from one reading to the next. */
static guint usual_width(const EmTopList *list, guint column) {
  static const guint8 widths[EM_N_TOP_COLUMNS] = {
      [EM_TOP_NAME] = 15,  [EM_TOP_PID] = 6,       [EM_TOP_TID] = 6,     [EM_TOP_USER] = 8,
      [EM_TOP_MEMORY] = 7, [EM_TOP_CPU_TIME] = 11, [EM_TOP_BLOCKER] = 21};
  return list->settings->show == EM_SHOW_TASKS ? widths[column] : 0;
}

static void pad(GString *out, guint count) {
  g_string_set_size(out, out->len + count);
  memset(out->str + out->len - count, ' ', count);
}

void em_top_append_rows(GString *out, const EmTopList *list, guint first, guint count) {
  const EmColumn *described = list->table->spec->columns;
  const guint columns = list->column_count,
              lines = 1 + MIN(count, list->rows->len - MIN(first, list->rows->len));
  guint widths[EM_N_TOP_COLUMNS] = {0};
  g_autoptr(GPtrArray) texts = g_ptr_array_new_full(lines * columns, g_free);
  g_autofree guint *sizes = g_new0(guint, (gsize)lines * columns);
  for (guint i = 0; i < lines * columns; i++) {
    const guint column = list->columns[i % columns], line = i / columns;
    char *text = line ? format_cell(list, &g_array_index(list->rows, EmShownRow, first + line - 1), column)
                      : g_strdup(_(described[column].title));
    g_ptr_array_add(texts, text);
    sizes[i] = g_str_is_ascii(text) ? strlen(text) : em_text_width(text);
    widths[i % columns] = MAX(line ? widths[i % columns] : usual_width(list, column), sizes[i]);
  }
  for (guint i = 0; i < lines * columns; i++) {
    const guint padding = widths[i % columns] - sizes[i];
    const guint before = em_column_is_text(&described[list->columns[i % columns]]) ? 0 : padding;
    pad(out, before);
    g_string_append(out, texts->pdata[i]);
    if ((i + 1) % columns)
      pad(out, padding - before + GAP);
    else
      g_string_append_c(out, '\n');
  }
}

static void json_number(const EmJson *json, const char *key, double value) {
  g_string_append(em_json_key(json, key), isfinite(value) ? em_format_exact(value).text : "null");
}

static void json_shares(const EmJson *json, const EmLiveCpu *cpu) {
  json_number(json, "load_pct", round(cpu->load * 10) / 10);
  json_number(json, "idle_pct", round(cpu->idle * 10) / 10);
  json_number(json, "io_wait_pct", round(cpu->io_wait * 10) / 10);
}

static void json_system(const EmJson *json, const EmLiveReading *reading) {
  json_number(json, "time", floor((double)(reading->booted + reading->uptime) / 1e6) / 1e3);
  json_number(json, "interval_ns", (double)reading->interval);
  json_number(json, "uptime_ns", (double)reading->uptime);
  json_number(json, "processes", reading->process_count);
  json_number(json, "running", reading->running_count);
  json_number(json, "zombies", reading->zombie_count);
  json_number(json, "threads", reading->thread_count);
  json_number(json, "memory_kb", reading->memory);
  json_number(json, "memory_used_kb", reading->memory_used);
  json_number(json, "swap_kb", reading->swap);
  json_number(json, "swap_used_kb", reading->swap_used);
  json_shares(json, &reading->all_cpus);
  g_string_append_c(em_json_key(json, "load_average"), '[');
  for (guint i = 0; i < G_N_ELEMENTS(reading->load_averages); i++)
    json_number(json, NULL, reading->load_averages[i]);
  g_string_append_c(json->text, ']');
  g_string_append_c(em_json_key(json, "cpus"), '[');
  for (guint i = 0; i < reading->cpus->len; i++) {
    g_string_append_c(em_json_key(json, NULL), '{');
    json_number(json, "cpu", g_array_index(reading->cpus, EmLiveCpu, i).number);
    json_shares(json, &g_array_index(reading->cpus, EmLiveCpu, i));
    g_string_append_c(json->text, '}');
  }
  g_string_append_c(json->text, ']');
}

static void json_cell(const EmJson *json, const EmTopList *list, guint32 row, guint column) {
  const EmColumn *described = &list->table->spec->columns[column];
  const EmCell cell = em_table_cell(list->table, row, column);
  if (is_column(list, column, EM_TOP_STATE))
    em_json_text(json, described->key,
                 (const char[]){em_live_row_task(list->reading, list->table, row)->state, '\0'});
  else if (is_column(list, column, EM_TOP_STARTED))
    json_number(json, described->key,
                floor(em_live_start_time(list->reading, em_live_row_task(list->reading, list->table, row))));
  else if (em_column_is_text(described))
    em_json_text(json, described->key, cell.text);
  else
    json_number(json, described->key, cell.number);
}

void em_top_append_json(GString *out, const EmTopList *list) {
  const EmJson json = {g_string_append_c(out, '{'), ", "};
  em_json_text(&json, "node", list->settings->node);
  json_system(&json, list->reading);
  g_string_append_c(em_json_key(&json, "rows"), '[');
  for (guint line = 0; line < list->rows->len; line++) {
    g_string_append_c(em_json_key(&json, NULL), '{');
    for (guint i = 0; i < list->column_count; i++)
      json_cell(&json, list, g_array_index(list->rows, EmShownRow, line).row, list->columns[i]);
    g_string_append_c(out, '}');
  }
  g_string_append(out, "]}\n");
}

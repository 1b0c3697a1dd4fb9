#include "export/html/report.h"

#include "analysis/findings/findings.h"
#include "analysis/views/profile-tables.h"
#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "config.h"
#include "export-resources.h"
#include "export/flame-svg.h"
#include "export/html/secrets.h"
#include "export/picture.h"

#define TABLE_ROWS 20
#define POLICY "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"

typedef struct {
  const EmHtmlReport *report;
  const EmCatalog *catalog;
  EmStackOptions *stacks;
  GPtrArray *secrets; /* Empty unless it is anonymous. */
  GString *body, *contents;
} Page;

static void add_text(const Page *page, GString *out, const char *text) {
  g_autofree char *printable = em_text_printable(text);
  g_autoptr(GString) shown = g_string_new(printable);
  em_secrets_strike(page->secrets, shown);
  g_autofree char *escaped = g_markup_escape_text(shown->str, -1);
  g_string_append(out, escaped);
}

/* `tag` may have attributes. A NULL or empty text adds only a cell. */
static void add_element(const Page *page, const char *tag, const char *text) {
  if (!(text && *text) && tag[0] != 't')
    return;
  g_string_append_printf(page->body, "<%s>", tag);
  add_text(page, page->body, text ? text : "");
  g_string_append_printf(page->body, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static void add_heading(const Page *page, const char *id, const char *title) {
  add_element(page, em_label("h2 id=\"%s\"", id).text, title);
  g_string_append_printf(page->contents, "<a href=\"#%s\">", id);
  add_text(page, page->contents, title);
  g_string_append(page->contents, "</a>\n");
}

static void add_findings(const Page *page) {
  g_autoptr(EmFindings) findings =
      em_findings_new(page->report->recording, page->report->selection, EM_WORDING_FOR_PEOPLE);
  add_heading(page, "findings", _("Findings"));
  if (!findings->list->len)
    add_element(page, "p class=\"note\"", _("Nothing stands out in what was recorded."));
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    g_autofree char *proof = em_proof_describe(&finding->proof);
    g_string_append_printf(page->body, "\n<article class=\"%s\" data-id=\"%s\">",
                           em_severity_name(finding->severity), finding->id);
    add_element(page, "span", em_severity_title(finding->severity));
    add_element(page, "h3", finding->title);
    add_element(page, "p class=\"note\"", finding->evidence);
    add_element(page, "p", finding->advice);
    add_element(page, "p", proof);
    g_string_append(page->body, "</article>\n");
  }
}

typedef struct {
  FILE *stream;
  char *text;
  size_t size;
} Capture;

static FILE *capture_begin(Capture *capture) {
  if (!(capture->stream = open_memstream(&capture->text, &capture->size)))
    g_error("Out of memory");
  return capture->stream;
}

/* Returns the text, to be freed. */
static char *capture_end(Capture *capture) {
  fclose(capture->stream);
  return capture->text;
}

/* Each is an image of its own, since the ids of their glyphs would clash. */
static gboolean add_charts(const Page *page, GError **error) {
  const EmHtmlReport *report = page->report;
  g_autoptr(EmDigest) digest = NULL;
  for (const EmChartSpec *spec = em_chart_specs; spec < em_chart_specs + EM_N_CHARTS; spec++) {
    g_autoptr(EmChart) chart = em_table_spec_is_available(spec->table, report->recording)
                                   ? em_chart_build(spec, report->recording, report->selection)
                                   : NULL;
    if (!chart || !chart->count)
      continue;
    if (!digest) {
      digest = em_digest_new(report->recording);
      add_heading(page, "charts", _("Charts"));
    }
    g_autoptr(GArray) looks = em_looks_choose(digest, chart, NULL);
    Capture capture = {0};
    const gboolean ok = em_write_chart_svg(
        capture_begin(&capture),
        &(EmChartPicture){digest, chart, looks, em_selection_span(report->selection, report->recording)},
        error);
    g_autofree char *svg = capture_end(&capture),
                    *encoded = g_base64_encode((const guchar *)svg, capture.size);
    if (!ok)
      return FALSE;
    g_string_append(page->body, "\n<figure>");
    add_element(page, "h3", _(spec->table->title));
    g_string_append_printf(page->body, "<img src=\"data:image/svg+xml;base64,%s\" alt=\"", encoded);
    add_text(page, page->body, _(spec->table->title));
    g_string_append(page->body, "\"></figure>\n");
  }
  return TRUE;
}

static void add_flame_graph(const Page *page) {
  if (!em_catalog_count_rows(page->catalog, EM_TRACK_SAMPLE))
    return;
  g_autoptr(EmStackOptions) options = em_stack_options_copy(page->stacks);
  options->sketch_share = EM_SKETCH_SHARE;
  g_autoptr(EmCallTree) tree = em_call_tree_build(page->report->recording, page->report->selection, options);
  g_autofree char *description = em_call_tree_describe(tree, EM_SHOWN_AS_TEXT);
  Capture capture = {0};
  em_write_flame_svg(capture_begin(&capture), tree, FALSE, tree->event ? tree->event : "");
  g_autofree char *svg = capture_end(&capture);
  add_heading(page, "flame-graph", _("Flame Graph"));
  add_element(page, "p class=\"note\"", g_strdelimit(description, "\n", ' '));
  g_string_append_printf(page->body, "\n<figure>%s</figure>\n", strstr(svg, "<svg"));
}

static gboolean is_blank(const EmTable *table, const GArray *rows, guint column) {
  for (guint i = 0; i < rows->len; i++) {
    g_autofree char *text = em_table_format(table, g_array_index(rows, EmShownRow, i).row, column);
    if (*text)
      return FALSE;
  }
  return TRUE;
}

static void add_rows(const Page *page, const EmTable *table, const GArray *rows) {
  g_string_append(page->body, "<div><table>");
  for (guint line = 0; line <= rows->len; line++) {
    g_string_append(page->body, line == 0 ? "<thead><tr>" : "\n<tr>");
    for (guint column = 0; column < table->spec->column_count; column++) {
      const EmColumn *described = &table->spec->columns[column];
      if ((page->report->is_anonymous && em_column_is_secret(described)) || is_blank(table, rows, column))
        continue;
      g_autofree char *text =
          line ? em_table_format(table, g_array_index(rows, EmShownRow, line - 1).row, column)
               : g_strdup(_(described->title));
      add_element(
          page,
          em_label("%s%s", line ? "td" : "th", em_column_is_text(described) ? " class=\"text\"" : "").text,
          text);
    }
    g_string_append(page->body, line == 0 ? "</tr></thead>" : "</tr>");
  }
  g_string_append(page->body, "</table></div>");
}

static gboolean add_table(const Page *page, const EmTableSpec *spec, GError **error) {
  const EmProfileQuestion question = {page->report->recording, page->report->selection, page->stacks};
  const EmTableSpec *of_profile = em_profile_table_spec_find(spec->name);
  g_auto(EmProfileTable) built = {of_profile ? NULL
                                             : em_table_build(spec, question.recording, question.selection)};
  if (of_profile && !em_profile_table_build(of_profile, &question, &built, error))
    return FALSE;
  spec = built.table->spec;
  g_autoptr(GArray) rows = em_table_order(built.table, &(EmTableOrder){spec->sort_column, .top = TABLE_ROWS});
  guint count = 0;
  em_table_children(built.table, EM_NO_ROW, &count);
  g_autofree char *description = spec->describe ? spec->describe(question.recording) : NULL;
  g_autofree char *title = count > TABLE_ROWS
                               ? g_strdup_printf(_("%s (top %u of %u)"), _(spec->title), TABLE_ROWS, count)
                               : g_strdup(_(spec->title));
  if (!count && !description)
    return TRUE;
  g_string_append_printf(page->body, "\n<section data-table=\"%s\">", spec->name);
  add_element(page, "h3", title);
  if (count)
    add_rows(page, built.table, rows);
  add_element(page, "p class=\"note\"", description);
  g_string_append(page->body, "</section>\n");
  return TRUE;
}

static gboolean add_tables(const Page *page, GError **error) {
  add_heading(page, "tables", _("Tables"));
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    if (em_table_spec_is_available(*spec, page->report->recording) && !add_table(page, *spec, error))
      return FALSE;
  return TRUE;
}

static void add_facts(const Page *page, const GArray *facts) {
  const char *const secret[] = {_("Target"), _("Folder"),  _("Environment"), _("Node"), _("Reached by"),
                                _("Host"),   _("Failure"), _("Made from"),   NULL};
  for (guint i = 0; i < facts->len; i++) {
    const EmFact *fact = &g_array_index(facts, EmFact, i);
    if (page->report->is_anonymous && g_strv_contains(secret, fact->name))
      continue;
    add_element(page, "dt", fact->name);
    add_element(page, "dd", *fact->value ? fact->value : "–");
  }
}

static void add_task_info(const Page *page) {
  g_autoptr(GArray) source = em_facts_of_source(page->report->recording),
                    contents = em_facts_of_contents(page->catalog);
  for (guint32 id = 1; id < em_catalog_count(page->catalog, EM_WARNINGS); id++) {
    g_autofree char *text = em_catalog_count_warning(page->catalog, em_catalog_warning(page->catalog, id));
    em_facts_add(contents, _("Warning"), text);
  }
  add_heading(page, "task-info", _("Task Info"));
  g_string_append(page->body, "\n<dl>");
  add_facts(page, source);
  add_facts(page, contents);
  g_string_append(page->body, "</dl>\n");
}

static void add_selection(const Page *page) {
  const EmSelection *selection = page->report->selection;
  const EmRange span = em_recording_span(page->report->recording),
                range = em_selection_span(selection, page->report->recording);
  const gint64 step = (range.to - range.from) / 100;
  g_autoptr(GString) parts = g_string_new(NULL);
  if (em_selection_has_range(selection))
    g_string_printf(parts, "%s – %s", em_format_time(range.from - span.from, step).text,
                    em_format_time(range.to - span.from, step).text);
  for (guint i = 0; i < selection->picks->len; i++) {
    g_autofree char *label = em_pick_label(page->catalog, g_array_index(selection->picks, EmPick, i));
    g_string_append_printf(parts, "%s%s", parts->len ? ", " : "", label);
  }
  g_autofree char *text =
      parts->len ? g_strdup_printf(_("This report covers a selection: %s."), parts->str) : NULL;
  add_element(page, "p", text);
  if (page->report->stacks && em_stack_options_filter(page->report->stacks))
    add_element(page, "p", _("The flame graph and the functions are filtered."));
  if (page->report->is_anonymous)
    add_element(page, "p class=\"note\"", _("Command lines and host names are left out."));
}

static void write_page(const Page *page, FILE *stream) {
  g_autoptr(GBytes) style = g_resource_lookup_data(em_export_get_resource(), "/html/report.css", 0, NULL);
  g_autoptr(GString) title = g_string_new(NULL), language = g_string_new(NULL);
  add_text(page, title, page->report->is_anonymous ? _("Performance Report") : page->report->title);
  /* Translators: the tag of your language, as HTML has it. */
  add_text(page, language, C_("language tag", "en"));
  fprintf(stream,
          "<!DOCTYPE html>\n<html lang=\"%s\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n<title>%s – Emberline</title>\n"
          "<style>\n%s</style>\n</head>\n<body>\n<h1>%s</h1>\n<nav>\n%s</nav>\n",
          language->str, title->str, (const char *)g_bytes_get_data(style, NULL), title->str,
          page->contents->str);
  em_write_text(stream,
                g_string_append(page->body, "<footer>Emberline " EM_VERSION "</footer>\n</body>\n</html>\n"));
}

gboolean em_export_html(const EmHtmlReport *report, const char *path, GError **error) {
  const EmCatalog *catalog = em_recording_catalog(report->recording);
  g_autoptr(GString) body = g_string_new(NULL), contents = g_string_new(NULL);
  g_autoptr(GPtrArray) secrets = report->is_anonymous ? em_secrets_list(catalog) : g_ptr_array_new();
  g_autoptr(EmStackOptions) stacks =
      report->stacks ? em_stack_options_copy(report->stacks) : em_stack_options_new();
  const Page page = {report, catalog, stacks, secrets, body, contents};
  if (report->is_anonymous)
    em_secrets_hide_frames(stacks);
  add_selection(&page);
  add_findings(&page);
  add_flame_graph(&page);
  if (!add_charts(&page, error) || !add_tables(&page, error))
    return FALSE;
  add_task_info(&page);
  g_autoptr(EmOutput) output =
      em_recording_check(report->recording, error) ? em_output_open(path, 0666, error) : NULL;
  if (output)
    write_page(&page, output->stream);
  return output && em_output_commit(output, error);
}

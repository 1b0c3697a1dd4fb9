#include "analysis/views/listing.h"

#include "analysis/views/source-file.h"
#include "analysis/views/source-folders.h"
#include "base/error.h"
#include "base/id-map.h"

static const EmColumn columns[EM_N_LISTING_COLUMNS] = {
    {"line", EM_COLUMN_ID, N_("Line"), N_("The line of the source file")},
    {"self", EM_COLUMN_WEIGHT, N_("Own"), N_("Weight in the line itself")},
    {"total", EM_COLUMN_WEIGHT, N_("Total"), N_("Weight in it and in all that it calls")},
    {"total_pct", EM_COLUMN_PERCENT, N_("Share"), N_("The total as a share of all selected samples")},
    {"text", EM_COLUMN_TEXT, N_("Source"), N_("The line as it is in the file now")},
};

const EmTableSpec em_table_source = {"source",       N_("Source"),        columns, EM_N_LISTING_COLUMNS,
                                     EM_LISTING_OWN, 1 << EM_TRACK_SAMPLE};

/* Both are 0 where either is unknown. */
typedef struct {
  EmStringId file;
  guint32 line;
} Spot;

static Spot spot_of(const EmCosts *costs, guint32 node) {
  const EmFrameRow *frame = &costs->stacks->frames[em_costs_node(costs, node)->frame];
  return em_catalog_text(em_recording_catalog(costs->recording), frame->file) && frame->line > 0 &&
                 frame->line <= G_MAXINT32
             ? (Spot){frame->file, frame->line}
             : (Spot){0};
}

static guint32 choose_function(const EmCosts *costs) {
  const EmCost *sums = costs->by_function;
  g_autofree guint8 *has_lines = g_new0(guint8, costs->functions->len);
  guint32 best = 0;
  for (guint32 id = 1; id < costs->nodes->len; id++)
    has_lines[em_costs_node(costs, id)->function] |= spot_of(costs, id).file != 0;
  for (guint32 id = 1; id < costs->functions->len; id++)
    if (!best || (has_lines[id] != has_lines[best] ? has_lines[id] : sums[id].own > sums[best].own))
      best = id;
  return best;
}

/* Sums by spot; a spot without a line stands for its whole file. */
typedef struct {
  EmIdMap index;
  GArray *sums; /* double */
} Heat;

static double add_heat(Heat *heat, Spot spot, double weight) {
  guint32 id = em_id_map_get(&heat->index, em_pair(spot.file, spot.line));
  if (!id) {
    id = g_array_set_size(heat->sums, heat->sums->len + 1)->len;
    em_id_map_set(&heat->index, em_pair(spot.file, spot.line), id);
  }
  return g_array_index(heat->sums, double, id - 1) += weight;
}

/* A stack heats the function's innermost frame in it, so a recursive call does not outshine the work. The
 * file with most heat is taken; `*elsewhere` is the percentage that other files or no line have. */
static Spot find_hottest(const EmCosts *costs, guint32 function, double *elsewhere) {
  g_autofree guint32 *innermost = g_new0(guint32, costs->nodes->len);
  g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(double));
  Heat heat = {{0}, sums};
  Spot hottest = {0};
  double whole = 0, in_file = -1, in_line = -1;
  for (guint32 id = 1; id < costs->nodes->len; id++) {
    const EmCostNode *node = em_costs_node(costs, id);
    innermost[id] = node->function == function ? id : innermost[node->parent];
    whole += innermost[id] ? node->cost.own : 0;
    const Spot spot = innermost[id] ? spot_of(costs, innermost[id]) : (Spot){0};
    if (!spot.file)
      continue;
    add_heat(&heat, spot, node->cost.own);
    const double sum = add_heat(&heat, (Spot){spot.file}, node->cost.own);
    hottest.file = sum > in_file ? spot.file : hottest.file;
    in_file = MAX(in_file, sum);
  }
  for (guint32 id = 1; hottest.file && id < costs->nodes->len; id++) {
    const Spot spot = innermost[id] == id ? spot_of(costs, id) : (Spot){0};
    const double sum = spot.file == hottest.file ? add_heat(&heat, spot, 0) : -1;
    hottest.line = sum > in_line ? spot.line : hottest.line;
    in_line = MAX(in_line, sum);
  }
  em_id_map_clear(&heat.index);
  *elsewhere = em_share(whole - in_file, whole);
  return hottest;
}

typedef struct {
  guint32 number;
  EmCost cost;
} Line;

static gint compare_lines(gconstpointer a, gconstpointer b) {
  return (((const Line *)a)->number > ((const Line *)b)->number) -
         (((const Line *)a)->number < ((const Line *)b)->number);
}

/* The lines of a file that have samples, in their order. */
static GArray *sum_lines(const EmCosts *costs, EmStringId file) {
  GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
  g_autofree guint32 *keys = g_new0(guint32, costs->nodes->len);
  g_auto(EmIdMap) by_number = {0};
  for (guint32 id = 1; id < costs->nodes->len; id++) {
    const Spot spot = spot_of(costs, id);
    if (spot.file != file)
      continue;
    if (!em_id_map_get(&by_number, spot.line))
      em_id_map_set(&by_number, spot.line, g_array_append_vals(lines, &(Line){spot.line}, 1)->len);
    keys[id] = em_id_map_get(&by_number, spot.line);
  }
  g_autofree EmCost *sums = em_costs_sum(costs, keys, lines->len + 1);
  for (guint i = 0; i < lines->len; i++)
    g_array_index(lines, Line, i).cost = sums[i + 1];
  g_array_sort(lines, compare_lines);
  return lines;
}

/* The lines of the text, which may be NULL, and then those beyond it that have samples. */
static void add_rows(EmListing *listing, const EmCosts *costs, const GArray *lines, const GPtrArray *text,
                     guint32 hottest) {
  const guint length = text ? text->len : 0;
  for (guint32 number = 1, next = 0; number <= length || next < lines->len; number++) {
    const Line *sampled = next < lines->len ? &g_array_index(lines, Line, next) : NULL;
    if (sampled && number > length)
      number = sampled->number;
    const gboolean has_cost = sampled && sampled->number == number;
    const EmCost cost = has_cost ? sampled->cost : (EmCost){0};
    const EmCell cells[] = {{number},
                            {cost.own},
                            {cost.total},
                            {em_share(cost.total, em_costs_node(costs, 0)->cost.total)},
                            {.text = text && number <= length
                                         ? em_table_keep(listing->table, g_ptr_array_index(text, number - 1))
                                         : NULL}};
    const guint32 row = em_table_add(listing->table, (EmRowLink){.parent = EM_NO_ROW}, cells);
    listing->hottest = number == hottest ? row : listing->hottest;
    listing->greatest_total = MAX(listing->greatest_total, cost.total);
    next += has_cost;
  }
}

static void list_file(EmListing *listing, const EmCosts *costs, Spot hottest, double elsewhere) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GArray) lines = sum_lines(costs, hottest.file);
  const guint32 last = g_array_index(lines, Line, lines->len - 1).number;
  listing->recorded = em_catalog_text(listing->table->catalog, hottest.file);
  listing->path = em_source_folders_resolve(listing->recorded);
  g_autoptr(GPtrArray) text = listing->path ? em_source_file_read(listing->path, &error) : NULL;
  add_rows(listing, costs, lines, text, hottest.line);
  listing->outcome = !text ? EM_LISTING_NO_FILE : text->len < last ? EM_LISTING_TOO_SHORT : EM_LISTING_SHOWN;
  if (!listing->path)
    listing->advice = g_strdup_printf(
        _("The recording names “%s” without its folder. Point at the folder that holds the source tree."),
        listing->recorded);
  else if (!text)
    listing->advice =
        g_strdup_printf(_("%s Point at the folder that holds the source tree."), error->message);
  else if (text->len < last)
    listing->advice = g_strdup_printf(
        _("The file ends at line %u, but samples reach line %u, so costs may stand beside the wrong text. "
          "Point at the sources that the program was built from."),
        text->len, last);
  else if (elsewhere >= 0.05)
    listing->advice = g_strdup_printf(
        _("%.1f%% of the function’s total is in other files or has no line, and is not shown."), elsewhere);
}

static EmListing *listing_new(const EmCosts *costs, const char *symbol, const char *library) {
  EmListing *listing = g_new(EmListing, 1);
  *listing = (EmListing){.symbol = g_strdup(symbol),
                         .library = g_strdup(library),
                         .table = em_costs_table_new(costs, &em_table_source),
                         .hottest = EM_NO_ROW};
  return listing;
}

static EmListing *build_absent(const EmCosts *costs, const char *symbol, const char *library) {
  EmListing *listing = listing_new(costs, symbol, library);
  listing->outcome = EM_LISTING_NO_SAMPLES;
  listing->advice =
      symbol
          ? g_strdup_printf(_("“%s” has no samples in the selection. Widen it, or remove filters."), symbol)
          : g_strdup(_("No samples in the selection"));
  em_table_seal(listing->table);
  return listing;
}

EmListing *em_listing_build(const EmCosts *costs, const char *symbol, const char *library) {
  const guint32 id = symbol ? em_costs_find(costs, symbol, library) : choose_function(costs);
  if (!id)
    return build_absent(costs, symbol, library);
  const EmFunction *function = em_costs_function(costs, id);
  EmListing *listing = listing_new(costs, function->name, function->library);
  double elsewhere = 0;
  const Spot hottest = find_hottest(costs, id, &elsewhere);
  if (hottest.file) {
    list_file(listing, costs, hottest, elsewhere);
  } else {
    listing->outcome = EM_LISTING_NO_LINES;
    listing->advice = g_strdup_printf(
        _("The recording has no source lines for “%s”. Import symbols with debug information (built with -g, "
          "or from a debug package), or record such a build."),
        function->name);
  }
  em_table_seal(listing->table);
  return listing;
}

void em_listing_free(EmListing *listing) {
  em_table_unref(listing->table);
  g_free(listing->advice);
  g_free(listing->symbol);
  g_free(listing->library);
  g_free(listing->path);
  g_free(listing);
}

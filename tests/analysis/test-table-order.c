/* Sorting, opening, filtering and cutting a table. */
#include "analysis/table-order.h"
#include "support/support.h"

static const EmColumn columns[] = {
    {"name", EM_COLUMN_TEXT, "", ""}, {"pid", EM_COLUMN_ID, "", ""}, {"load", EM_COLUMN_COUNT, "", ""}};
static const EmTableSpec spec = {"test", "", columns, G_N_ELEMENTS(columns)};

static EmTable *make_table(void) {
  static const struct {
    guint32 parent;
    const char *name;
    double pid, load;
  } rows[] = {{EM_NO_ROW, "oven", 10, 5}, {EM_NO_ROW, "Till", 20, NAN}, {EM_NO_ROW, "mixer", 30, 9},
              {0, "fan", 11, 1},          {0, "flame", 12, 4},          {EM_NO_ROW, NULL, 40, 5},
              {2, "hook", 31, 9}};
  g_autoptr(EmRecording) recording = em_test_open_text("a;b 1\n");
  EmTable *table = em_table_new(&spec, recording);
  for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
    em_table_add(table, (EmRowLink){.parent = rows[i].parent},
                 (EmCell[]){{.text = rows[i].name}, {rows[i].pid}, {rows[i].load}});
  em_table_seal(table);
  return table;
}

static void test_orders(void) {
  static const guint8 first_is_open[7] = {TRUE};
  /* Rows are told by their number, with a dot for each level below the top. */
  const struct {
    EmTableOrder order;
    const char *rows;
  } cases[] = {
      {{.column = 2}, "2 0 5 1"},
      {{.column = 2, .ascending = TRUE}, "0 5 2 1"},
      {{.column = 0, .ascending = TRUE}, "2 0 1 5"},
      {{.column = 0}, "1 0 2 5"},
      {{.column = 2, .open_all = TRUE}, "2 .6 0 .4 .3 5 1"},
      {{.column = 2, .open = first_is_open}, "2 0 .4 .3 5 1"},
      {{.column = 2, .top = 2, .open_all = TRUE}, "2 .6 0 .4 .3"},
      {{.column = 2, .filter = "FAN", .top = 1}, "0"},
      {{.column = 2, .filter = "31"}, "2"},
      {{.column = 2, .filter = "9"}, ""},
  };
  g_autoptr(EmTable) table = make_table();
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GArray) shown = em_table_order(table, &cases[i].order);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (guint line = 0; line < shown->len; line++) {
      const EmShownRow *row = &g_array_index(shown, EmShownRow, line);
      g_string_append_printf(rows, "%s%.*s%u", line ? " " : "", (int)row->depth, "..", row->row);
    }
    g_assert_cmpstr(rows->str, ==, cases[i].rows);
  }
}

/* They share long beginnings, and differ in case. */
static void test_texts(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(EmTable) table = em_table_new(&spec, NULL);
  for (int row = 0; row < 2000; row++) {
    char name[24] = {0};
    for (int i = g_rand_int_range(random, 0, sizeof name); i-- > 0;)
      name[i] = "aaaaaaaaaaaaAAAAAAAAAAAA_b\xe9"[g_rand_int_range(random, 0, 27)];
    em_table_add(table, (EmRowLink){EM_NO_ROW}, (EmCell[]){{.text = em_table_keep(table, name)}, {0}, {0}});
  }
  em_table_seal(table);
  for (int ascending = FALSE; ascending <= TRUE; ascending++) {
    g_autoptr(GArray) shown = em_table_order(table, &(EmTableOrder){0, ascending});
    g_assert_cmpuint(shown->len, ==, 2000);
    for (const EmShownRow *row = (void *)shown->data, *last = row + shown->len - 1; row < last; row++) {
      const int order = g_ascii_strcasecmp(em_table_cell(table, row->row, 0).text,
                                           em_table_cell(table, row[1].row, 0).text);
      g_assert_true(order ? (order < 0) == ascending : row->row < row[1].row);
    }
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/table-order/orders", test_orders);
  g_test_add_func("/table-order/texts", test_texts);
  return g_test_run();
}

/* A snapshot in the real window. */
#include "subject.h"
#include "tests/app/driver.h"
#include "widgets/flame-graph.h"
#include "widgets/table-view.h"

static void test_snapshot(void) {
  if (!em_driver_is_possible())
    return;
  g_auto(Subject) subject = subject_start("", "deadlock");
  await(is_at_rest(subject.pid));
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  gtk_widget_activate_action(root, "win.snapshot", "(sxb)", "local", (gint64)subject.pid, TRUE);
  em_wait_for(em_driver_find_label(root, "4 distinct stacks") && em_driver_find_label(root, "wait_for_work"));
  g_assert_nonnull(em_driver_find_label(root, em_label("Snapshot of %d", subject.pid).text));

  GtkWidget *table = em_driver_find(window, EM_TYPE_TABLE_VIEW),
            *details = gtk_paned_get_end_child(GTK_PANED(gtk_widget_get_ancestor(table, GTK_TYPE_PANED)));
  g_assert_null(em_driver_find_label(details, "lock_ledger_then_accounts"));
  em_driver_click_label(table, "auditor", 1);
  em_wait_for(em_driver_find_label(details, "lock_ledger_then_accounts") &&
              em_driver_find_label(details, "Process Chain"));
  em_driver_click_label(root, "Profile", 1);
  em_driver_find(window, EM_TYPE_FLAME_GRAPH);
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/snapshot-window/snapshot", test_snapshot);
  return g_test_run();
}

/* The library is read again when its file changes, and twice a second while a task runs: that one's recorder
 * may die without a trace in the file. */
#include "app/task-list.h"

#include "app/background.h"

#define POLL_PERIOD_MS 500

struct _EmTaskList {
  GObject parent_instance;
  GListStore *items;
  GFileMonitor *monitor;
  guint timer;
  guint generation; /* Counts loads, so that a listing that one has overtaken is dropped. */
  gboolean is_listing, is_outdated;
};

G_DEFINE_FINAL_TYPE(EmTaskList, em_task_list, G_TYPE_OBJECT)

static void refresh(EmTaskList *self);

GListModel *em_task_list_model(EmTaskList *self) {
  return G_LIST_MODEL(self->items);
}

EmTaskItem *em_task_list_at(EmTaskList *self, guint position) {
  g_autoptr(EmTaskItem) item = g_list_model_get_item(G_LIST_MODEL(self->items), position);
  return item;
}

EmTaskItem *em_task_list_find(EmTaskList *self, gint64 id) {
  EmTaskItem *item = NULL;
  for (guint i = 0; (item = em_task_list_at(self, i)) && item->task->id != id;)
    i++;
  return item;
}

static gboolean on_timer(gpointer data) {
  EmTaskList *self = data;
  self->timer = 0;
  refresh(self);
  return G_SOURCE_REMOVE;
}

static void refresh_soon(EmTaskList *self) {
  if (!self->timer)
    self->timer = g_timeout_add(POLL_PERIOD_MS, on_timer, self);
}

static void on_item_changed(EmTaskList *self, EmTaskItem *item) {
  g_signal_emit_by_name(self, "task-changed", item);
}

/* Both lists are sorted by falling id. Takes the tasks out of `tasks`. */
static void merge(EmTaskList *self, GPtrArray *tasks) {
  for (guint i = 0; i <= tasks->len; i++) {
    EmTask *task = i < tasks->len ? g_steal_pointer(&tasks->pdata[i]) : NULL;
    EmTaskItem *item = NULL;
    while ((item = em_task_list_at(self, i)) && (!task || item->task->id > task->id))
      g_list_store_remove(self->items, i);
    if (task && task->state == EM_TASK_RUNNING)
      refresh_soon(self);
    if (item && item->task->id == task->id) {
      em_task_item_update(item, task);
    } else if (task) {
      g_autoptr(EmTaskItem) added = em_task_item_new(task);
      g_signal_connect_object(added, "changed", G_CALLBACK(on_item_changed), self, G_CONNECT_SWAPPED);
      g_list_store_insert(self->items, i, added);
    }
  }
  g_ptr_array_set_free_func(tasks, NULL);
}

static void tell_of_repair(EmTaskList *self) {
  g_autofree char *notice = em_library_take_notice();
  if (notice)
    g_signal_emit_by_name(self, "failed", notice);
}

void em_task_list_load(EmTaskList *self) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) tasks = em_library_list(&error);
  tell_of_repair(self);
  self->generation++;
  if (tasks)
    merge(self, tasks);
  else
    g_signal_emit_by_name(self, "failed", error->message);
}

typedef struct {
  EmTaskList *list;
  guint generation;
  GPtrArray *tasks;
} Listing;

static void list(gpointer job) {
  ((Listing *)job)->tasks = em_library_list(NULL);
}

static void on_listed(gpointer job) {
  g_autofree Listing *listing = job;
  g_autoptr(EmTaskList) self = listing->list;
  g_autoptr(GPtrArray) tasks = listing->tasks;
  self->is_listing = FALSE;
  tell_of_repair(self);
  if (tasks && listing->generation == self->generation)
    merge(self, tasks);
  else
    refresh_soon(self);
  if (self->is_outdated)
    refresh(self);
}

static void refresh(EmTaskList *self) {
  self->is_outdated = self->is_listing;
  if (self->is_listing)
    return;
  Listing *listing = g_new(Listing, 1);
  *listing = (Listing){g_object_ref(self), self->generation};
  self->is_listing = TRUE;
  em_in_background(list, on_listed, listing);
}

EmTaskItem *em_task_list_start(EmTaskList *self, const EmTaskSettings *settings) {
  g_autoptr(GError) error = NULL;
  g_autoptr(EmTask) task = em_library_add(settings, &error);
  if (!task) {
    g_signal_emit_by_name(self, "failed", error->message);
    return NULL;
  }
  em_task_list_load(self);
  EmTaskItem *item = em_task_list_find(self, task->id);
  if (item)
    em_task_item_run(item, g_steal_pointer(&task));
  return item;
}

/* Listing opens and closes the file, which must not count as a change. */
static void on_file_changed(EmTaskList *self, GFile *file, GFile *other, GFileMonitorEvent event) {
  if (event == G_FILE_MONITOR_EVENT_CHANGED || event == G_FILE_MONITOR_EVENT_CREATED)
    refresh(self);
}

static void dispose(GObject *object) {
  EmTaskList *self = EM_TASK_LIST(object);
  g_clear_handle_id(&self->timer, g_source_remove);
  g_clear_object(&self->monitor);
  g_clear_object(&self->items);
  G_OBJECT_CLASS(em_task_list_parent_class)->dispose(object);
}

static void em_task_list_class_init(EmTaskListClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  g_signal_new("failed", EM_TYPE_TASK_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_STRING);
  g_signal_new("task-changed", EM_TYPE_TASK_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               EM_TYPE_TASK_ITEM);
}

static void em_task_list_init(EmTaskList *self) {
  g_autofree char *path = em_library_path();
  g_autoptr(GFile) file = g_file_new_for_path(path);
  self->items = g_list_store_new(EM_TYPE_TASK_ITEM);
  self->monitor = g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL);
  if (self->monitor)
    g_signal_connect_object(self->monitor, "changed", G_CALLBACK(on_file_changed), self, G_CONNECT_SWAPPED);
}

EmTaskList *em_task_list_new(void) {
  return g_object_new(EM_TYPE_TASK_LIST, NULL);
}

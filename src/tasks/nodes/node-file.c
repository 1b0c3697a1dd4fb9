/* The nodes are a key file, with a group for each. It is replaced whole, so readers need no lock; writers
 * take turns through a lock on a file beside it. A file that cannot be read whole is never written over. */
#include "base/error.h"
#include "base/paths.h"
#include "base/units.h"
#include "tasks/nodes/node.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* Version 2 adds devices, and only a file with one has it. */
#define VERSION 2
#define HEAD_GROUP "Emberline nodes"

static const char *const kinds[EM_N_NODE_KINDS] = EM_NODE_KIND_NAMES;
static const char *const elevations[EM_N_ELEVATIONS] = EM_ELEVATION_NAMES;

static char *path_of_file(void) {
  return g_build_filename(g_get_user_data_dir(), "emberline", "nodes.ini", NULL);
}

static gboolean explain(const char *cause, GError **error) {
  g_autofree char *path = path_of_file();
  return em_fail(error, EM_ERROR_TASK, _("Cannot use the list of nodes in “%s”: %s."), path, cause);
}

/* -1 for a word that is not among `names`. */
static int read_choice(GKeyFile *file, const char *group, const char *key, const char *const *names,
                       int count) {
  g_autofree char *word = g_key_file_get_string(file, group, key, NULL);
  while (--count >= 0 && g_strcmp0(word, names[count]) != 0) {
  }
  return count;
}

static EmNode *read_node(GKeyFile *file, const char *group) {
  const int kind = read_choice(file, group, "kind", kinds, EM_N_NODE_KINDS);
  const int elevation = read_choice(file, group, "elevation", elevations, EM_N_ELEVATIONS);
  g_autofree char *port_text = g_key_file_get_string(file, group, "port", NULL);
  guint64 port = 0;
  if (kind < 0 || elevation < 0 ||
      (port_text && !g_ascii_string_to_unsigned(port_text, 10, 1, G_MAXUINT16, &port, NULL)))
    return NULL;
  g_autoptr(EmNode) node = g_new(EmNode, 1);
  *node = (EmNode){.name = g_key_file_get_string(file, group, "name", NULL),
                   .kind = kind,
                   .destination = g_key_file_get_string(file, group, "destination", NULL),
                   .identity = g_key_file_get_string(file, group, "identity", NULL),
                   .ssh_config = g_key_file_get_string(file, group, "ssh-config", NULL),
                   .port = port,
                   .command = g_key_file_get_string(file, group, "command", NULL),
                   .elevation = elevation,
                   .target = g_key_file_get_string(file, group, "target", NULL)};
  return em_node_check(node, NULL) ? g_steal_pointer(&node) : NULL;
}

static void write_node(GKeyFile *file, const char *group, const EmNode *node) {
  const EmLabel port = em_label("%u", node->port);
  const char *const entries[][2] = {{"name", node->name},
                                    {"kind", kinds[node->kind]},
                                    {"destination", node->destination},
                                    {"port", node->port ? port.text : NULL},
                                    {"identity", node->identity},
                                    {"ssh-config", node->ssh_config},
                                    {"command", node->command},
                                    {"target", node->target},
                                    {"elevation", elevations[node->elevation]}};
  for (guint i = 0; i < G_N_ELEMENTS(entries); i++)
    if (entries[i][1])
      g_key_file_set_string(file, group, entries[i][0], entries[i][1]);
}

static gboolean has_name(gconstpointer node, gconstpointer name) {
  return g_str_equal(((const EmNode *)node)->name, name);
}

static gboolean locate(GPtrArray *nodes, const char *name, guint *index, GError **error) {
  return g_ptr_array_find_with_equal_func(nodes, name, has_name, index) ||
         em_fail(error, EM_ERROR_TASK, _("There is no node “%s”; “emberline node list” shows the nodes."),
                 name);
}

static int compare_nodes(gconstpointer a, gconstpointer b) {
  const EmNode *first = *(EmNode *const *)a, *second = *(EmNode *const *)b;
  g_autofree char *first_key = g_utf8_collate_key_for_filename(first->name, -1);
  g_autofree char *second_key = g_utf8_collate_key_for_filename(second->name, -1);
  const int order = (second->kind == EM_NODE_LOCAL) - (first->kind == EM_NODE_LOCAL);
  return order ? order : strcmp(first_key, second_key);
}

static gboolean read_nodes(GPtrArray *nodes, GError **error) {
  g_autofree char *path = path_of_file();
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autoptr(GError) cause = NULL;
  if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &cause))
    return g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) || explain(cause->message, error);
  const int version = g_key_file_get_integer(file, HEAD_GROUP, "version", NULL);
  if (version < 1 || version > VERSION)
    return explain(version > VERSION ? _("it is from a newer version of Emberline")
                                     : _("it is damaged; mend or remove it"),
                   error);
  g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
  for (char **group = groups; *group; group++) {
    if (g_str_equal(*group, HEAD_GROUP))
      continue;
    g_autoptr(EmNode) node = read_node(file, *group);
    if (!node || locate(nodes, node->name, NULL, NULL))
      return explain(_("it is damaged; mend or remove it"), error);
    g_ptr_array_add(nodes, g_steal_pointer(&node));
  }
  return TRUE;
}

GPtrArray *em_nodes_list(GError **error) {
  g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func((GDestroyNotify)em_node_free);
  if (!read_nodes(nodes, error))
    return NULL;
  if (!locate(nodes, EM_LOCAL_NODE, NULL, NULL))
    g_ptr_array_add(nodes, em_node_copy(&(EmNode){.name = (char *)EM_LOCAL_NODE}));
  g_ptr_array_sort(nodes, compare_nodes);
  return g_steal_pointer(&nodes);
}

EmNode *em_nodes_find(const char *name, GError **error) {
  g_autoptr(GPtrArray) nodes = em_nodes_list(error);
  guint index = 0;
  return nodes && locate(nodes, name, &index, error) ? g_ptr_array_steal_index(nodes, index) : NULL;
}

static gboolean change_locked(const char *removed, const EmNode *added, GError **error) {
  g_autoptr(GPtrArray) nodes = em_nodes_list(error);
  guint index = 0;
  if (!nodes || (removed && !locate(nodes, removed, &index, error)))
    return FALSE;
  if (removed)
    g_ptr_array_remove_index(nodes, index);
  if (added && locate(nodes, added->name, NULL, NULL))
    return em_fail(error, EM_ERROR_TASK, _("There is already a node “%s”; choose another name."),
                   added->name);
  if (added)
    g_ptr_array_add(nodes, em_node_copy(added));

  g_autoptr(GKeyFile) file = g_key_file_new();
  g_key_file_set_integer(file, HEAD_GROUP, "version", 1);
  for (guint i = 0; i < nodes->len; i++) {
    write_node(file, em_label("Node %u", i + 1).text, nodes->pdata[i]);
    if (em_node_is_device(nodes->pdata[i]))
      g_key_file_set_integer(file, HEAD_GROUP, "version", VERSION);
  }
  g_autofree char *text = g_key_file_to_data(file, NULL, NULL), *path = path_of_file();
  g_autoptr(GError) cause = NULL;
  return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause) ||
         explain(cause->message, error);
}

/* Either may be NULL. */
static gboolean change(const char *removed, const EmNode *added, GError **error) {
  if (g_strcmp0(removed, EM_LOCAL_NODE) == 0 && (!added || added->kind != EM_NODE_LOCAL))
    return em_fail(error, EM_ERROR_USAGE,
                   _("“%s” is this machine and no other node; only its elevation can be changed."),
                   EM_LOCAL_NODE);
  g_autofree char *folder = em_path_of_folder(g_get_user_data_dir(), error);
  if (!folder)
    return FALSE;
  g_autofree char *path = g_build_filename(folder, "nodes.lock", NULL);
  const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const gboolean ok = lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0
                          ? change_locked(removed, added, error)
                          : explain(g_strerror(errno), error);
  if (lock >= 0)
    close(lock);
  return ok;
}

gboolean em_nodes_save(const EmNode *node, const char *replaced, GError **error) {
  return em_node_check(node, error) && change(replaced, node, error);
}

gboolean em_nodes_remove(const char *name, GError **error) {
  return change(name, NULL, error);
}

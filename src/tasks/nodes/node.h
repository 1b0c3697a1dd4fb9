/* The machines that tasks run on. They are kept in $XDG_DATA_HOME/emberline, and any thread or process may
 * call these at any time. No password is ever part of one. */
#pragma once

#include <glib.h>

/* This machine. It always exists, and only its elevation can be changed. */
#define EM_LOCAL_NODE "local"
#define EM_NODE_NAME_MAX 100

/* The last two are devices, which cannot run the agent. */
typedef enum { EM_NODE_LOCAL, EM_NODE_SSH, EM_NODE_COMMAND, EM_NODE_OPENHARMONY, EM_NODE_QNX } EmNodeKind;
typedef enum { EM_ELEVATION_NONE, EM_ELEVATION_SUDO, EM_ELEVATION_PKEXEC } EmElevation;

/* As they are stored, and as the command line spells them. */
#define EM_N_NODE_KINDS 5
#define EM_NODE_KIND_NAMES                                                                                   \
  { "local", "ssh", "command", "openharmony", "qnx" }
#define EM_N_ELEVATIONS 3
#define EM_ELEVATION_NAMES                                                                                   \
  { "none", "sudo", "pkexec" }

/* Owns its strings. Those that do not apply, or are left to the user's SSH configuration, are NULL. */
typedef struct {
  char *name;
  EmNodeKind kind;
  char *destination, *identity, *ssh_config;
  guint16 port;  /* 0 for the default. */
  char *command; /* A prefix that carries standard input and output, split into words as a shell would. */
  EmElevation elevation;
  char *target; /* hdc's key for an OpenHarmony device; NULL for the only one that is connected. */
} EmNode;

static inline gboolean em_node_is_device(const EmNode *node) {
  return node->kind == EM_NODE_OPENHARMONY || node->kind == EM_NODE_QNX;
}

static inline gboolean em_node_uses_ssh(const EmNode *node) {
  return node->kind == EM_NODE_SSH || node->kind == EM_NODE_QNX;
}

EmNode *em_node_copy(const EmNode *node);
void em_node_free(EmNode *node);
/* Fails, with EM_ERROR_USAGE, for what no node can be. */
gboolean em_node_check(const EmNode *node, GError **error);
/* How it is reached, as "ssh -p 2222 root@web-1" or "podman exec -i db", with its elevation; empty for this
 * machine without any. */
char *em_node_route(const EmNode *node);

/* EmNode: this machine, then the others by name. */
GPtrArray *em_nodes_list(GError **error);
EmNode *em_nodes_find(const char *name, GError **error);
/* Adds a node or, unless `replaced` is NULL, puts it in the place of the one with that name. */
gboolean em_nodes_save(const EmNode *node, const char *replaced, GError **error);
gboolean em_nodes_remove(const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmNode, em_node_free)

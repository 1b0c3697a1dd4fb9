/* An OpenSSH server on a free loopback port, as a node for tests. Its keys and configuration, and the
 * client's, are in a folder of the running test case; nothing of the user's own is read. */
#pragma once

#include "tasks/nodes/node.h"

#include <gio/gio.h>

typedef enum {
  /* The client has yet to learn the host key, so it asks. */
  EM_TEST_SSHD_NEW_HOST = 1 << 0,
  /* The client's key needs EM_TEST_PASSPHRASE. */
  EM_TEST_SSHD_PASSPHRASE = 1 << 1,
} EmTestSshdFlags;

#define EM_TEST_PASSPHRASE "open, s\303\251same $x"

typedef struct {
  GSubprocess *server;
  guint16 port;
  /* Holds `config`, `known_hosts` and `id` for the client, and is the node's home and its TMPDIR. */
  char *folder;
} EmTestSshd;

EmTestSshd *em_test_sshd_start(EmTestSshdFlags flags);
/* Cuts what is still connected. */
void em_test_sshd_stop(EmTestSshd *sshd);

/* A node that leads to it, which is not saved. */
EmNode *em_test_sshd_node(const EmTestSshd *sshd, const char *name);
/* Breaks one connection off without a word to either side. There must be one. */
void em_test_sshd_cut(const EmTestSshd *sshd);
/* The pids of all that runs below the server, as `int`. A parent comes before its children. */
GArray *em_test_sshd_descendants(const EmTestSshd *sshd);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTestSshd, em_test_sshd_stop)

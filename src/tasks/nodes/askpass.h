/* How ssh's questions reach this program. ssh runs `emberline-askpass`, which connects to a socket in the
 * abstract namespace and sends one packet: an EmAskpassHint and the prompt. The packet that comes back is the
 * answer and a line feed; none is a refusal. Each side talks only to its own user. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Holds the socket's name. */
#define EM_ASKPASS_VARIABLE "EMBERLINE_ASKPASS"
#define EM_ASKPASS_PACKET_MAX 8192

typedef enum { EM_ASKPASS_TEXT = 't', EM_ASKPASS_CONFIRM = 'c' } EmAskpassHint;

static inline struct sockaddr_un em_askpass_address(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
  return address;
}

static inline bool em_askpass_is_own_user(int peer) {
  struct ucred who;
  return getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}) == 0 &&
         who.uid == getuid();
}

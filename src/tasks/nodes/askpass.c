/* `emberline-askpass PROMPT`: what ssh runs to ask a question; see askpass.h. */
#include "tasks/nodes/askpass.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  const char *name = getenv(EM_ASKPASS_VARIABLE), *purpose = getenv("SSH_ASKPASS_PROMPT");
  if (!name || argc != 2)
    return EXIT_FAILURE;
  if (purpose && strcmp(purpose, "none") == 0) /* A notice, such as to touch a security key. */
    return EXIT_SUCCESS;
  const struct sockaddr_un address = em_askpass_address(name);
  const int peer = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (peer < 0 || connect(peer, (const struct sockaddr *)&address, sizeof address) != 0 ||
      !em_askpass_is_own_user(peer))
    return EXIT_FAILURE;
  char packet[EM_ASKPASS_PACKET_MAX];
  snprintf(packet, sizeof packet, "%c%s",
           purpose && strcmp(purpose, "confirm") == 0 ? EM_ASKPASS_CONFIRM : EM_ASKPASS_TEXT, argv[1]);
  const ssize_t size = send(peer, packet, strlen(packet), 0) > 0 ? recv(peer, packet, sizeof packet, 0) : -1;
  return size > 0 && write(STDOUT_FILENO, packet, size) == size ? EXIT_SUCCESS : EXIT_FAILURE;
}

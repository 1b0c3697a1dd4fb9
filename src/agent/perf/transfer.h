/* Answers the requests for files of protocol-perf.h. */
#pragma once

void em_transfer_start(void);
/* Goes on answering until the other side is done, has gone, or falls silent. */
void em_transfer_linger(void);

/* The agent's live mode: it does nothing until it is asked; see protocol-live.h. */
#pragma once

/* Answers requests until one says to stop, standard input closes, or the descriptor `signals` is readable. */
void em_live_serve(int signals);

/* The agent's side of protocol-start.h. */
#pragma once

/* Where the command line asks for it, puts the arguments from standard input in its place. May exit. */
void em_start_take_arguments(int *argc, char ***argv);

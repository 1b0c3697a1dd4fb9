agent_sources += files('collector.c', 'counter.c', 'ptrace.c', 'tally.c', 'tracepoint-queue.c', 'tracepoints.c')

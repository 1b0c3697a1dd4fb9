subdir('metrics')
subdir('perf')
subdir('syscalls')
test('agent/transfers',
  executable('test-transfers', 'test-transfers.c', '../../src/agent/stream.c', '../../src/agent/metrics/procfs.c',
    dependencies: support_dep),
  kwargs: test_options,
)

test('import/traces',
  executable('test-traces', 'test-traces.c', 'qnx.c', 'strace.c', 'trace-dat.c', dependencies: support_dep),
  kwargs: test_options,
)

trace_tests = files(
  'htrace.c',
  'long-trace.c',
  'native-hook.c',
  'perfetto.c',
  'qnx.c',
  'strace.c',
  'test-traces.c',
  'trace-dat.c',
  'track-events.c',
)
test('import/traces', executable('test-traces', trace_tests, dependencies: [support_dep, analysis_dep]), kwargs: test_options)

json_tests = files('main.c', 'pprof.c', 'profiles.c', 'reader.c', 'round-trip.c', 'trace.c')
test('import/json', executable('test-json', json_tests, dependencies: support_dep), kwargs: test_options)

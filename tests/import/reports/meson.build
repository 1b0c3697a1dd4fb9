program = executable('test-reports', 'main.c', 'pidstat.c', 'qnx.c', 'top.c', dependencies: support_dep)
test('import/reports', program, kwargs: test_options)

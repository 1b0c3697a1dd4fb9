json_tests = files('main.c', 'reader.c')
test('import/json', executable('test-json', json_tests, dependencies: support_dep), kwargs: test_options)

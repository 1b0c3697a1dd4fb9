test('export/browser', executable('test-browser', 'test-browser.c', dependencies: support_dep), kwargs: test_options)

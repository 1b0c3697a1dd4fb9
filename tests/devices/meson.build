test('devices/tasks', executable('test-devices', 'test-devices.c', 'bench.c', dependencies: support_dep), kwargs: test_options)
